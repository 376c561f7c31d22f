// Which nodes are open, and where they go. An item is a visible node: { card, children, depth }.

const WIDTHS = { split: 152, leaf: 152, more: 104, cut: 71 };
const GAP = 10;
const USUAL_LEVEL = 134;
const BRANCHES_AT_A_TIME = 8;

const parentId = (id) => id.slice(0, Math.max(0, id.lastIndexOf(".")));
const branchOf = (id) => Number(id.slice(id.lastIndexOf(".") + 1));
const lineage = (id) => (id ? [...lineage(parentId(id)), id] : []);
const flatten = (item) => [item, ...item.children.flatMap(flatten)];

/** The visible tree. `opened` maps an id to how many branches it shows; `kept` ones always show. */
function visibleTree(families, card, opened, kept, depth = 0) {
  const wanted = card.kind === "split" ? (opened.get(card.id) ?? 0) : Infinity;
  const cards = (wanted ? (families.get(card.id) ?? []) : []).filter(
    (child) => branchOf(child.id) < wanted || kept.has(child.id),
  );
  const children = cards.map((child) => visibleTree(families, child, opened, kept, depth + 1));
  if (card.kind === "split" && cards.length && cards.length < card.branches) {
    const title = plural(card.branches - cards.length, "more branch", "more branches");
    children.push({ card: { id: `${card.id}.more`, kind: "more", title }, children: [], depth: depth + 1 });
  }
  return { card, children, depth };
}

/**
 * Reingold and Tilford's tidy layout: push each subtree as near to its left siblings as their
 * outlines allow. Sets each child's `offset` from its parent; returns [left, right] for each level.
 */
function pack(item) {
  const outline = [];
  for (const child of item.children) {
    const levels = pack(child);
    const clearances = outline.slice(0, levels.length).map(([, right], at) => right + GAP - levels[at][0]);
    child.offset = Math.max(0, ...clearances);
    levels.forEach(([left, right], at) => {
      outline[at] = [outline[at]?.[0] ?? left + child.offset, right + child.offset];
    });
  }
  const middle = (item.children.at(-1)?.offset ?? 0) / 2;
  for (const child of item.children) child.offset -= middle;
  const half = WIDTHS[item.card.kind] / 2;
  return [[-half, half], ...outline.map(([left, right]) => [left - middle, right - middle])];
}

/** Give each item, whose `height` is known, its centre `x` and top `y`. */
function place(root) {
  pack(root);
  root.x = 0;
  for (let level = [root], y = 0; level.length; level = level.flatMap((item) => item.children)) {
    for (const item of level) {
      item.y = y;
      for (const child of item.children) child.x = item.x + child.offset;
    }
    // Edges that reach far to the side need more room to bend.
    const reach = Math.max(...level.map((item) => item.children.at(-1)?.offset ?? 0));
    y += Math.max(...level.map((item) => item.height)) + Math.min(44, 10 + reach / 14);
  }
}

function boxAround(items) {
  const half = (item) => WIDTHS[item.card.kind] / 2;
  return {
    left: Math.min(...items.map((item) => item.x - half(item))),
    right: Math.max(...items.map((item) => item.x + half(item))),
    top: Math.min(...items.map((item) => item.y)),
    bottom: Math.max(...items.map((item) => item.y + item.height)),
  };
}

function fitsWithin(root, width, height) {
  const outline = pack(root).flat();
  const levels = 1 + Math.max(...flatten(root).map((item) => item.depth - (item.card.kind === "cut")));
  return Math.max(...outline) - Math.min(...outline) <= width && levels * USUAL_LEVEL <= height;
}

/** Open the root and the `needed` ids, then the largest nodes first while the tree `fits`. */
function openWhatFits(families, root, needed, fits) {
  const opened = new Map([root.id, ...needed].map((id) => [id, BRANCHES_AT_A_TIME]));
  const waiting = [root];
  while (waiting.length) {
    const card = waiting.sort((a, b) => a.flow - b.flow).pop();
    if (card.kind !== "split" || !families.has(card.id)) continue;
    const isNeeded = opened.has(card.id);
    opened.set(card.id, BRANCHES_AT_A_TIME);
    if (isNeeded || fits(visibleTree(families, root, opened, needed))) {
      waiting.push(...families.get(card.id).slice(0, BRANCHES_AT_A_TIME));
    } else {
      opened.delete(card.id);
    }
  }
  return opened;
}
