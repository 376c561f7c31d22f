// A row for each leaf, along which its rule reads from left to right, with its chart and figures.
//
// A split is a block as tall as the rows that it leads to. Where the width runs out, as on a phone,
// its words go above those rows instead, and only a thin spine stays beside them.

/** The space between blocks, and the least height of a row with that space. */
const [SEAM, TIGHT] = [2, 20];
const NARROW = 560;
/** Around the drawing, on a page. */
const MARGIN = 8;

/** What a block says: its condition and, where the table has no row for it, its figures. */
function blockWords({ card, children }, { view }) {
  if (card.kind === "more") return [[card.title, { italic: true }]];
  const condition = card.edge ? [[card.name], [card.edge.replace(/^\d+$/, "is $&"), BOLD]] : [[card.figures ? `All ${card.size}` : "All", BOLD]];
  const names = children.length ? Object.keys(view.columns).filter((name) => card.figures?.[name][1]) : [];
  const figures = [names.map((name) => card.figures[name][0]).join(" · "), { gap: 8, isSpare: true }];
  const remark = card.kind === "unsplit" ? card.title : card.by_hand ? `then ${card.kind === "leaf" ? "stopped" : "split"} by hand` : "";
  return [...condition, figures, [remark, { italic: true }]].filter(([text]) => text);
}

/** The columns beside the loose ends, each with its `x` from the first, and their `width` in all. */
function tableOf(ends, width, { pen, view, drawing, charts }) {
  const isNarrow = width < NARROW;
  const figures = Object.entries(view.columns).map(([name, heading], at) => ({
    heading,
    align: 1,
    isVital: at < 2 || ends.some(({ card }) => card.figures?.[name][1]),
    runs: (card) => [card.figures ? [card.figures[name][0], at ? { faint: !card.figures[name][1] } : BOLD] : [card.kind === "more" ? "" : "–", FAINT]],
  }));
  const acts = ends.some(({ card }) => card.action);
  // Of many classes, the first figure names the one that is predicted, unless a hint says otherwise.
  const predicts = drawing.predicts && (!drawing.classes.length || !view.columns.lead || ends.some(({ card }) => card.hint || !card.figures));
  const answer = (card) => (card.kind === "leaf" && (card.action ?? (predicts && card.answer))) || "";
  // A rate and its chart share one heading.
  const isTitled = Boolean(view.columns.lead) && Object.keys(view.columns)[0] === "lead" && ["estimate", "spread"].includes(charts.kind);
  const columns = [
    { ...figures[0], ...(isTitled && { heading: "" }) },
    charts.kind && { heading: charts.heading, title: isTitled ? `${figures[0].heading},` : "", isVital: true, width: Math.max(54, Math.min(220, 0.13 * width)) },
    ...figures.slice(1),
    { heading: acts ? "action" : "predicts", isVital: acts, runs: (card) => [[answer(card), { bold: card.action === "Act", faint: card.action === "Leave" }], [(!drawing.predicts && card.hint) || "", FAINT]] },
    { heading: ends.some(({ card }) => card.label?.[1]) ? "segment" : "no.", runs: ({ label }) => (label ? [[`#${label[0]}`, FAINT], [label[1], BOLD]] : []) },
  ].filter((column) => column && (column.isVital || !isNarrow) && (column.width || ends.some(({ card }) => column.runs(card).some(([text]) => text))));
  let x = 0;
  for (const column of columns) {
    const cell = ({ card }) => Math.max(pen.widths(column.runs(card))[0], pen.flow(column.runs(card), isNarrow ? 74 : 130)[0]?.width ?? 0);
    column.width ??= largest(ends, cell, Math.min(90, pen.widths([[column.heading]])[0]));
    column.x = x + (isNarrow ? 6 : 10);
    column.start = column.title ? columns[0].x : column.x;
    column.lines = pen.flow([[column.title, FAINT], [column.heading, FAINT]], column.x + column.width - column.start + 4);
    x = column.x + column.width;
  }
  return { columns, width: x + 2 };
}

/**
 * Gives each item its `x`, `width` and `lines`, where no split's words are wider than `cap`. A
 * split is `stacked` if it is the root, or if its descendants would not fit beside it. Its words
 * may then `overhang` the table.
 */
function share(items, width, overhang, cap, pen) {
  const levels = [];
  for (const { depth, children, needs } of items) {
    if (children.length) levels[depth] = Math.max(levels[depth] ?? 0, needs[0], Math.min(cap, needs[1]));
  }
  const beside = (item) => Math.ceil(levels[item.depth]) + 2 * PAD + SEAM;
  for (const item of items.toReversed()) {
    const own = Math.max(item.needs[0], Math.min(1.3 * cap, item.needs[1])) + 2 * PAD + item.reserved;
    item.reach = item.children.length ? beside(item) + largest(item.children, (child) => child.reach) : own;
  }
  const spine = Math.max(2, Math.min(12, (0.22 * width) / levels.length));
  items[0].x = 0;
  for (const item of items) {
    item.stacked = item.children.length > 0 && (!item.depth || item.reach > width - item.x);
    const isColumn = item.children.length > 0 && !item.stacked;
    item.spine = item.stacked && item.depth ? spine - Math.min(SEAM, spine / 2) : 0;
    item.width = isColumn ? beside(item) - SEAM : width - item.x + (item.spine && overhang);
    // A block's figure makes no row taller.
    const words = item.words.filter(([, style]) => !(isColumn && style?.isSpare));
    item.lines = pen.flow(words, item.width - 2 * PAD - (isColumn ? 0 : item.reserved));
    for (const child of item.children) child.x = item.depth && item.x + (item.stacked ? spine : beside(item));
  }
}

/** Gives each item the least `height` that holds its words and rows, and returns the root's. */
function measure(items, pitch) {
  for (const item of items.toReversed()) {
    const words = LINE * Math.max(item.lines.length, item.cellLines) + TIGHT - LINE;
    item.head = item.stacked ? words : 0;
    item.height = Math.max(words, pitch, item.head + sum(item.children.map((child) => child.height)));
  }
  return items[0].height;
}

function drawBlock(item, table, { pen, charts }) {
  const { card, children, spine, stacked } = item;
  const [right, head] = [item.width, (stacked ? item.head : item.height) - SEAM];
  const [bottom, r] = spine ? [item.height - SEAM, Math.min(4, spine / 2)] : [head, 4];
  const turn = (x, y) => `a${r} ${r} 0 0 1 ${x * r} ${y * r}`;
  const notch = spine ? `${turn(-1, 1)}H${spine}V${bottom - r}` : "";
  const route = `M${r} 0H${right - r}${turn(1, 1)}V${head - r}${notch}${turn(-1, 1)}H${r}${turn(-1, -1)}V${r}${turn(1, -1)}z`;
  const isOpen = card.kind === "unsplit" || card.kind === "more";
  const ground = isOpen ? { fill: pen.paper, stroke: pen.faint, "stroke-dasharray": "4 3" } : { fill: pen.ground };
  const isColumn = children.length > 0 && !stacked;
  const fuller = (isColumn ? [true, false] : []).map((apart) => pen.flow(item.words, right - 2 * PAD, apart));
  const lines = fuller.find(({ length }) => LINE * length + 4 <= head) ?? item.lines;
  const spare = head - LINE * lines.length;
  const top = Math.min(spare / 2, isColumn ? (table.pitch - SEAM - LINE) / 2 : Infinity);
  // The view slides the words of a tall block, so that they stay in sight.
  item.slack = isColumn ? spare - 2 * top : 0;
  item.shapes = [
    pen.path(route, { class: "body", ...ground }),
    pen.path(route, { class: "ring", ...pen.tinted(tintOf(card)) }),
    ["g", { class: "words" }, pen.paragraph(lines, PAD, top)],
    ...(card.kind === "split" ? [pen.toggle(item, right - 3, isColumn ? head - 10 : head / 2)] : []),
  ];
  if (children.length) return;
  item.shapes.unshift(pen.box(right, 0, table.width, bottom, { class: "cells", fill: "none" }));
  table.columns.forEach(({ x, width: room, align = 0 }, at) => {
    const [left, cell] = [right + x, item.cells[at]];
    if (cell) item.shapes.push(...pen.paragraph(cell, left + align * room, (bottom - LINE * cell.length) / 2, align));
    else item.shapes.push(...charts.draw(card, left, 0, room, bottom));
  });
}

function rows(items, room, context) {
  const { pen, charts } = context;
  const ends = items.filter((item) => !item.children.length);
  const table = tableOf(ends, room.width, context);
  const heading = LINE * largest(table.columns, ({ lines }) => lines.length) + 4;
  for (const item of items) {
    item.words = blockWords(item, context);
    item.needs = pen.widths(item.words);
    item.reserved = isFolded(item) ? pen.width(foldedWords(item)) + 14 : 0;
    item.cells = item.children.length ? [] : table.columns.map(({ runs, width }) => runs && pen.flow(runs(item.card), width));
    item.cellLines = largest(item.cells, (cell) => cell?.length ?? 0);
  }
  const needed = largest(items, ({ needs, reserved, depth }) => Math.max(needs[0], 70) + reserved + 2 * PAD + 3 * depth);
  const free = Math.max(needed, room.width - table.width);
  const isNarrow = room.width < NARROW;
  const least = charts.kind === "curve" ? 32 : isNarrow ? 28 : TIGHT;
  const overhang = isNarrow ? table.width : 0;
  // The lowest layout wins. Stacked words cost extra, as a rule then no longer reads along one row.
  const cost = (cap) => (share(items, free, overhang, cap, pen), measure(items, least) + 24 * items.filter((item) => item.stacked).length);
  const [[best]] = (isNarrow ? [260] : [260, 190, 150, 120, 100, 80, 60]).map((cap) => [cap, cost(cap)]).sort((a, b) => a[1] - b[1]);
  share(items, free, overhang, best, pen);
  // The headings share their height with the root's words.
  measure(items, least);
  const top = Math.max(0, heading - items[0].head);
  table.pitch = least + 14;
  while (measure(items, table.pitch) > room.height - top && table.pitch > least) table.pitch -= 1;
  // On a wide screen, the figures stay near the words that they belong to.
  const width = Math.min(free, largest(items, (item) => item.x + item.reserved + (pen.flow(item.words, free)[0].width + 2 * PAD) + 240));
  items[0].y = top;
  for (const item of items) {
    const spare = item.height - item.head - sum(item.children.map((child) => child.height));
    let y = item.y + item.head;
    for (const child of item.children) {
      Object.assign(child, { y, height: child.height + spare / item.children.length });
      y += child.height;
    }
    if (item.stacked || !item.children.length) item.width -= free - width;
    drawBlock(item, table, context);
  }
  const foot = top + items[0].head;
  const headings = table.columns.flatMap(({ lines, start, width: room, align = 0 }) => pen.paragraph(lines, width + start + align * room, foot - 4 - LINE * lines.length, align));
  const backing = pen.box(width + 2, -MARGIN, table.width + 2, foot + MARGIN - 1, { rx: 0, fill: pen.paper });
  return { width: width + table.width, height: top + items[0].height, headings: [backing, ...headings], isStacked: items.some((item) => item.spine) };
}
