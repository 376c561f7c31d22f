// Where nodes go, on the page, in the report and in pictures.
//
// Each layout gives every item its `x`, `y`, `shapes` and `edge`, and returns the `width` and
// `height` taken, and whether the tree `fits` the room with no text cut short.

const GAP = 10;
/** The least and the greatest distance between rows, and the least at which they hold two lines. */
const [TIGHT, ROOMY, DOUBLE] = [21, 40, 32];
/** The distance between rows where a tree is folded anyway. */
const EASY = 26;
const HEADINGS = 18;
/** The least indent of a split from its parent, and the least that is easy to follow. */
const [INDENT, CLEAR] = [12, 30];
/** A tree of this many leaves is never folded. */
const WHOLE = 20;
const NARROW = 480;

const endsThatFit = (height) => Math.floor((height - HEADINGS) / EASY);

/**
 * Lay a visible tree out, as large as fits the room up to the scale `most`. Unless a `layout` is
 * named it goes down if it fits so, and else `inRows`: across or, in a narrow room, as a list.
 */
function arrange(root, drawing, { pen, shows, room, layout, most, inRows }) {
  const items = flatten(root);
  const view = drawing.views[shows];
  const rows = room.width < NARROW ? "list" : "across";
  const styles = { cards: new CardStyle(pen, view, drawing), rows: new RowStyle(pen, view, drawing, items) };
  const attempt = (name, scale, mustFit) => {
    const within = { width: room.width / scale, height: room.height / scale };
    const placed = LAYOUTS[name](items, name === "down" ? styles.cards : styles.rows, within, mustFit);
    return placed && { extras: [], ...placed, items, scale, layout: name };
  };
  for (const name of layout ? [layout] : inRows ? [rows] : ["down", rows]) {
    if (name === "list" || !attempt(name, 1, true)) continue;
    let [fits, fails] = [1, most + 0.05];
    while (fails - fits > 0.06) {
      const scale = (fits + fails) / 2;
      if (attempt(name, scale, true)) fits = scale;
      else fails = scale;
    }
    return attempt(name, fits, true);
  }
  return attempt(layout ?? rows, 1, false);
}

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

function down(items, style, room, mustFit) {
  const outline = pack(items[0]).flat();
  const [left, span] = [Math.min(...outline), Math.max(...outline) - Math.min(...outline)];
  const step = (room.width + GAP) / span;
  if (mustFit && step < 90) return null;
  const [narrowest, widest] = style.widths(items);
  if (mustFit && step - GAP < narrowest) return null;
  const width = Math.max(narrowest, Math.min(widest, step - GAP));
  const pitch = Math.max(width + GAP, Math.min(step, width + 50));
  for (const item of items) style.draw(item, width);
  // The cards of a level are in line, however long the labels above them.
  const levels = [...Map.groupBy(items, (item) => item.depth).values()];
  const above = levels.map((level) => largest(level, (item) => item.top));
  const below = levels.map((level) => largest(level, (item) => item.height - item.top));
  const spare = (room.height - sum(above) - sum(below)) / Math.max(1, levels.length - 1);
  if (mustFit && spare < 16) return null;
  const rise = mustFit ? Math.min(spare, 52) : 32;
  items[0].x = -left * pitch - pitch / 2;
  let y = 0;
  levels.forEach((level, depth) => {
    for (const item of level) {
      item.y = y + above[depth] - item.top;
      for (const child of item.children) child.x = item.x + child.offset * pitch;
    }
    y += above[depth] + below[depth] + rise;
  });
  for (const parent of items) {
    for (const child of parent.children) {
      const [from, to] = [parent.x + width / 2, child.x + width / 2].map(tenths);
      const [start, end] = [parent.y + parent.bottom, child.y + 2].map(tenths);
      const bend = tenths((start + end) / 2);
      const route = `M${from} ${start}C${from} ${bend} ${to} ${bend} ${to} ${end}v${child.top}`;
      child.edge = style.pen.edge(child, route, 1.2 + 10 * (child.card.flow ?? 0));
    }
  }
  return { width: (span - 1) * pitch + width, height: y - rise };
}

/**
 * Each loose end has a row in one column at the right, where figures can be compared at a glance.
 * Each split stands on the border between its middle branches, so no two share a line: it can be
 * indented only a little from its parent, and a deep tree needs little more width than a flat one.
 */
function across(items, style, room, mustFit) {
  const [splits, ends] = [true, false].map((open) => items.filter((item) => item.children.length > 0 === open));
  const even = (room.height - HEADINGS) / ends.length;
  if (mustFit && even < TIGHT) return null;
  const pitch = Math.max(TIGHT, Math.min(ROOMY, even));
  const free = room.width - style.stub;
  const lines = pitch >= DOUBLE ? 2 : 1;
  const needs = (item) => ({ depth: item.depth, least: style.fixed(item) + 64, broken: style.natural(item, lines), whole: style.natural(item) });
  const [left, right] = [splits.map(needs), ends.map(needs)];
  if (mustFit && largest(left, (need) => CLEAR * need.depth + need.whole + GAP) + largest(right, (need) => need.broken) > free) return null;
  const { indent, column, endWidth } = divide(free, left, right);
  const height = Math.min(pitch - 3, lines > 1 ? 32 : 26);

  let row = 0;
  const place = (item) => {
    if (!item.children.length) Object.assign(item, { x: column, middle: HEADINGS + pitch * (row++ + 0.5) });
    item.children.forEach((child, at) => {
      if (at === item.children.length >> 1) Object.assign(item, { x: indent * item.depth, middle: HEADINGS + pitch * row });
      place(child);
    });
  };
  place(items[0]);
  for (const item of items) {
    const isEnd = !item.children.length;
    style.draw(item, isEnd ? endWidth : column - item.x - GAP, isEnd ? height : height - 2, lines);
    item.y = item.middle - item.height / 2;
  }
  const thickness = (flow) => 1 + flow * Math.min(9, pitch - 16);
  for (const parent of splits) {
    for (const child of parent.children) {
      child.edge = style.pen.edge(child, elbow(parent.x + Math.min(18, indent * 0.45), parent.middle, child), thickness(child.card.flow ?? 0));
    }
  }
  const extras = style.headings(column, endWidth, items);
  return { width: column + endWidth + style.stub, height: HEADINGS + pitch * row, extras };
}

/**
 * Share a width between the splits' indents, their text and the loose ends' text, so that the least
 * is lost. Text gives way, but not until it says nothing: then the picture is wider than the room.
 */
function divide(free, splits, ends) {
  const loss = ({ broken, whole }, room) => (room >= whole ? 0 : room >= broken ? 8 : 30 + Math.min(100, broken - room));
  const narrowestEnd = largest(ends, (need) => Math.min(need.least, need.whole));
  let best = { cost: Infinity };
  for (const indent of [96, 72, 56, 44, 36, CLEAR, 24, 20, 16, INDENT]) {
    const from = largest(splits, (need) => indent * need.depth + Math.min(need.least, need.whole) + GAP);
    const ample = largest(splits, (need) => indent * need.depth + need.whole + 3 * GAP);
    const to = Math.max(from, Math.min(ample, free - narrowestEnd));
    for (let column = to; column >= from; column -= Math.max(6, (to - from) / 24)) {
      const endWidth = Math.max(narrowestEnd, Math.min(free - column, largest(ends, (need) => need.whole)));
      const cost =
        50 * Math.max(0, column + endWidth - free) +
        (0.6 * splits.length * Math.max(0, CLEAR - indent) - indent / 100) +
        sum(splits.map((need) => loss(need, column - indent * need.depth - GAP))) +
        sum(ends.map((need) => loss(need, endWidth)));
      if (cost < best.cost) best = { cost, indent, column, endWidth };
    }
  }
  return best;
}

/** A row for each node, in reading order. Indents stop at eight levels, to leave room for text. */
function list(items, style, room) {
  const width = Math.min(room.width - style.stub, 640);
  const [pitch, height] = [34, 31];
  items.forEach((item, row) => {
    item.x = Math.min(item.depth, 8) * INDENT;
    item.middle = HEADINGS + pitch * (row + 0.5);
    item.y = item.middle - height / 2;
    style.draw(item, width - item.x, height, 2, true);
  });
  for (const parent of items) {
    for (const child of parent.children) {
      child.edge = style.pen.edge(child, elbow(parent.x + INDENT / 2, parent.middle, child), 1 + 3 * (child.card.flow ?? 0));
    }
  }
  return { width: width + style.stub, height: HEADINGS + pitch * items.length, extras: style.headings(0, width, items) };
}

/** Up or down from a point, and round a corner to the left side of an item. */
function elbow(x, y, item) {
  const radius = Math.max(0, Math.min(8, item.x - x));
  const turn = item.middle - Math.sign(item.middle - y) * radius;
  const [x0, y0, x1, y1, y2] = [x, y, item.x, item.middle, turn].map(tenths);
  return `M${x0} ${y0}V${y2}Q${x0} ${y1} ${tenths(x + radius)} ${y1}H${x1}`;
}

const LAYOUTS = { down, across, list };

/** The colour scale, or the classes' colours, on a line. Returns its `shapes` and `width`. */
function legendOf({ legend, scale, classes }, pen, room) {
  const shapes = [];
  let x = 0;
  const write = (text, style) => {
    shapes.push(pen.text(text, x, 9, style));
    x += pen.width(text, style) + 6;
  };
  const ramp = ([colour], strengths) => {
    for (const strength of strengths) {
      shapes.push(pen.tinted(x, 3, 9, 12, [colour, strength], { rx: 0, stroke: "none" })[1]);
      x += 9;
    }
    x += 6;
  };
  const marks = sum(scale.map(([text]) => pen.width(text) + 6)) + 96;
  if (room - marks > 50 || !scale.length) write(pen.clip(legend, Math.min(260, scale.length ? room - marks : room / 2), { bold: true }), { bold: true });
  x += 4 * (x > 0);
  scale.forEach(([text, tint], at) => {
    if (at === 2) ramp(tint, [0.25, 0.5, 0.75, 1]);
    write(text, { faint: true });
    if (at === 0) ramp(tint, [1, 0.75, 0.5, 0.25]);
  });
  for (const [at, [name, tint]] of classes.entries()) {
    const shown = pen.clip(name, 120);
    if (x + pen.width(shown) + 20 + 54 * (at < classes.length - 1) > room) {
      write(`${classes.length - at} more`, { faint: true });
      break;
    }
    ramp(tint, [1]);
    x -= 2;
    write(shown);
    x += 4;
  }
  return { shapes, width: x };
}
