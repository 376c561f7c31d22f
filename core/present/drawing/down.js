// The textbook drawing: cards that hang from the root. It suits small trees.

const GAP = 10;
const LEAD = { size: 15, bold: true };

/**
 * Reingold and Tilford's tidy layout, in widths of a card: push each subtree as near to its left
 * siblings as their outlines allow. Sets each child's `offset` from its parent, and returns
 * [left, right] for each level.
 */
function pack(item) {
  const outline = [];
  for (const child of item.children) {
    const levels = pack(child);
    child.offset = Math.max(0, ...outline.slice(0, levels.length).map(([, right], at) => right - levels[at][0]));
    levels.forEach(([left, right], at) => {
      outline[at] = [outline[at]?.[0] ?? left + child.offset, right + child.offset];
    });
  }
  const middle = (item.children.at(-1)?.offset ?? 0) / 2;
  for (const child of item.children) child.offset -= middle;
  return [[-0.5, 0.5], ...outline.map(([left, right]) => [left - middle, right - middle])];
}

/** A card's words: the label of its `edge`, each of its `figures` with any tint, and its `title`. */
function cardWords({ card }, { view, drawing }) {
  const figures = Object.entries(card.figures ? view.lines : {}).flatMap(([name, words]) => {
    const [text, tint] = card.figures[name];
    const runs = name === "counts" ? text.split(" · ").map((part) => [part, { gap: 10 }]) : [[text, tint ? LEAD : {}]];
    return { tint, runs: [...runs, [words, { faint: !tint }]] };
  });
  if (!card.figures && card.kind !== "more") figures.push({ runs: [["figures withheld", FAINT]] });
  const answer = card.action ?? (drawing.predicts && card.answer);
  const title = {
    split: [[card.question, BOLD]],
    leaf: [[`#${card.label?.join(" ").trim()}`, FAINT], [answer ? `→ ${answer}` : "", BOLD], [card.hint ?? ""]],
  }[card.kind] ?? [[card.title, { faint: true, italic: true }]];
  return { edge: [[card.edge ?? ""]], figures, title: [...title, [card.by_hand ? "(by hand)" : ""]] };
}

/** Gives an item its `width`, `height` and `shapes`, and the heights at which edges meet it. */
function drawCard(item, width, { pen, charts, view }) {
  const { card, words } = item;
  const [middle, room] = [width / 2, width - 2 * PAD];
  const edge = pen.flow(words.edge, width);
  const top = edge.length && LINE * edge.length + 6;
  const shapes = [];
  let y = top + 2;
  const write = (runs, margin, tint) => {
    const lines = pen.flow(runs, room);
    const height = LINE * lines.length + 2 * margin;
    if (tint) shapes.push(pen.box(2, y, width - 4, height, pen.tinted(tint)));
    shapes.push(...pen.paragraph(lines, middle, y + margin, 0.5));
    y += height;
  };
  for (const { runs, tint } of words.figures) write(runs, tint ? 4 : 1.5, tint);
  if (card.chart && !item.children.length && !view.lines.impurity) {
    const height = charts.kind === "curve" ? 36 : 16;
    shapes.push(...charts.draw(card, PAD + 2, y + 1, room - 4, height));
    y += height + 3;
  }
  write(words.title, 2);
  y += 3 + 6 * isFolded(item);
  const outline = { leaf: { stroke: card.colour, "stroke-width": 1.6 }, split: {} }[card.kind] ?? { "stroke-dasharray": "4 3" };
  const label = largest(edge, (line) => line.width) + PAD;
  if (card.kind === "split") shapes.push(pen.toggle(item, middle + 6 + pen.width(isFolded(item) ? foldedWords(item) : "−") / 2, y + 2));
  if (card.pruned) {
    shapes.push(pen.path(`M${middle - 14} ${y + 11}l14 -10l14 10`, { stroke: pen.faint, "stroke-dasharray": "2 2" }));
    shapes.push(pen.text(`${grouped(card.pruned)} pruned`, middle, y + 19, { anchor: "middle", faint: true }));
  }
  item.shapes = [
    ...(top ? [pen.box(middle - label / 2, 1, label, top - 1, { rx: 0, fill: pen.paper })] : []),
    ...pen.paragraph(edge, middle, 2, 0.5),
    pen.box(0, top, width, y - top, { class: "body", rx: 6, fill: pen.paper, stroke: pen.line, ...outline }),
    pen.box(0, top, width, y - top, { class: "ring", rx: 6, fill: "none" }),
    ...shapes,
  ];
  Object.assign(item, { width, top, bottom: y, height: y + (card.pruned ? 26 : 10 * isFolded(item)) });
}

function down(items, room, context) {
  const { pen } = context;
  const outline = pack(items[0]).flat();
  const [left, span] = [Math.min(...outline), Math.max(...outline) - Math.min(...outline)];
  const step = (room.width + GAP) / span;
  for (const item of items) item.words = cardWords(item, context);
  const needs = items.map(({ words }) => pen.widths([...words.edge, ...words.title, ...words.figures.flatMap(({ runs }) => runs)]));
  const widest = Math.min(200, largest(needs, ([, whole]) => whole, 120)) + 2 * PAD;
  const width = Math.max(largest(needs, ([least, whole]) => Math.max(least, Math.min(160, whole / 2)), 84) + 2 * PAD, Math.min(widest, step - GAP));
  const pitch = Math.max(width + GAP, Math.min(step, width + 50));
  for (const item of items) drawCard(item, width, context);
  // The cards of a level are in line, however long the labels above them.
  const levels = [...Map.groupBy(items, (item) => item.depth).values()];
  const above = levels.map((level) => largest(level, (item) => item.top));
  const below = levels.map((level) => largest(level, (item) => item.height - item.top));
  const spare = (room.height - sum(above) - sum(below)) / Math.max(1, levels.length - 1);
  const rise = Math.max(16, Math.min(spare, 52));
  items[0].x = -left * pitch - pitch / 2;
  let y = 0;
  levels.forEach((level, depth) => {
    for (const item of level) {
      item.y = y + above[depth] - item.top;
      for (const child of item.children) child.x = item.x + child.offset * pitch;
    }
    y += above[depth] + below[depth] + rise;
  });
  const edges = items.flatMap((parent) =>
    parent.children.map(({ card, x, y, top }) => {
      const [from, to, start, end] = [parent.x + width / 2, x + width / 2, parent.y + parent.bottom, y + 2];
      const route = `M${from} ${start}C${from} ${(start + end) / 2} ${to} ${(start + end) / 2} ${to} ${end}v${top}`;
      return pen.path(route, { "data-to": card.id, stroke: pen.line, "stroke-width": tenths(1.2 + 10 * (card.flow ?? 0)) });
    }),
  );
  return { width: (span - 1) * pitch + width, height: y - rise, edges };
}
