// Which layout a tree gets, and how large, on the page, in the report and in pictures.
//
// A layout gives every item its `x`, `y`, `width`, `height` and `shapes`. It returns the `width`
// and `height` that it takes, with any `edges` and `headings`.

/** A tree of so many leaves is never folded, and a larger one shows at least so many rows. */
const [WHOLE, FEWEST_ROWS] = [30, 14];
/** A tree of so many leaves hangs from its root if it fits. To teach impurity, any tree does. */
const SMALL = 5;

/** Of two branches, the one with the higher figure comes first. */
function highestFirst(item) {
  const [one, other] = item.children.map(({ card }) => card.rate);
  const children = item.children.map(highestFirst);
  return { ...item, children: item.card.branches === 2 && one < other ? children.reverse() : children };
}

/** Lay a visible tree out, as large as fits the room up to the scale `most`, in the `layout` that is named or suits. */
function arrange(root, drawing, { pen, shows, room, layout, most }) {
  const attempt = (name, scale) => {
    const items = flatten(name === "rows" ? highestFirst(root) : root);
    const context = { pen, drawing, view: drawing.views[shows], charts: new Charts(pen, items, drawing.classes) };
    const placed = { down, rows }[name](items, { width: room.width / scale, height: room.height / scale }, context);
    const fits = scale * placed.width <= room.width + 1 && scale * placed.height <= room.height + 1;
    return { edges: [], headings: [], ...placed, items, scale, layout: name, fits };
  };
  const hangs = (root.card.leaves ?? 1) <= (shows === "impurity" ? WHOLE : SMALL);
  const hung = !layout && hangs && attempt("down", 1);
  const name = layout ?? (hung && hung.width <= room.width + 1 && hung.height <= Math.max(room.height + 1, room.tallest ?? 0) ? "down" : "rows");
  let best = attempt(name, 1);
  for (let scale = 1.08; best.fits && scale <= most; scale *= 1.08) {
    const larger = attempt(name, scale);
    if (!larger.fits || larger.isStacked) break;
    best = larger;
  }
  // Each attempt at hanging cards draws on the same items.
  return name === "down" ? attempt(name, best.scale) : best;
}
