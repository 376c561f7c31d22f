// How nodes and edges look. A shape is an SVG element as data: [tag, attributes, text or shapes].

/** The least size of type. All sizes here are before the layout's `scale`, which is at least 1. */
const TYPE = 12;
const LINE = 14;
const PAD = 6;
/** At this opacity, text can still be read on the strongest colour. */
const DEEPEST = 0.62;

const tenths = (number) => Math.round(10 * number) / 10;
const largest = (list, of, least = 0) => list.reduce((most, one) => Math.max(most, of(one)), least);
const sum = (list) => list.reduce((total, one) => total + one, 0);
const isFolded = ({ card, children }) => card.kind === "split" && !children.length;
const tintOf = (card) => card.figures?.lead[1];
const byHand = (card, text) => (card.by_hand ? `${text} (by hand)` : text);

/** As `in_reading_order` in wording.py: signs and numbers after a Hebrew or Arabic phrase keep their order. */
const RIGHT_TO_LEFT = "[\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc]+";
const RIGHT_TO_LEFT_PHRASE = new RegExp(`${RIGHT_TO_LEFT}(?:[ _./'"\\u200c-]+${RIGHT_TO_LEFT})*`, "g");
const inReadingOrder = (text) => text?.replace?.(RIGHT_TO_LEFT_PHRASE, "$&\u200e") ?? text;

/** Makes shapes in a theme's colours: { ink, faint, line, ground, paper }. */
class Pen {
  constructor(theme, measure) {
    Object.assign(this, theme, { measure });
  }

  width(text, { size = TYPE, bold = false } = {}) {
    return text ? (this.measure(text, bold) * size) / TYPE : 0;
  }

  /** The text, cut short with an ellipsis if it is wider than the room. */
  clip(text, room, style) {
    if (!text || this.width(text, style) <= room + 0.5) return text;
    const letters = [...text.slice(0, 200)];
    let [fits, fails] = [0, letters.length];
    while (fails - fits > 1) {
      const middle = (fits + fails) >> 1;
      if (this.width(`${letters.slice(0, middle).join("")}…`, style) <= room) fits = middle;
      else fails = middle;
    }
    return `${letters.slice(0, fits).join("").trimEnd()}…`;
  }

  /** One line or two, broken after a space or an underscore, but not between a sign and its number. */
  wrap(text, room, style) {
    if (this.width(text, style) <= room + 0.5) return [text];
    const breaks = [...text.slice(0, 200).matchAll(/(?<![≤<>]) |_/g)].map(({ index }) => index + 1);
    const widest = (at) => Math.max(this.width(text.slice(0, at).trimEnd(), style), this.width(text.slice(at), style));
    const [at] = breaks.sort((a, b) => widest(a) - widest(b));
    return (at ? [text.slice(0, at).trimEnd(), text.slice(at)] : [text]).map((line) => this.clip(line, room, style));
  }

  /** `y` is the middle of the line. */
  text(text, x, y, { size = TYPE, bold, faint, italic, anchor } = {}) {
    const looks = {
      "font-size": size,
      fill: faint ? this.faint : this.ink,
      ...(bold && { "font-weight": 600 }),
      ...(italic && { "font-style": "italic" }),
      ...(anchor && { "text-anchor": anchor }),
    };
    return ["text", { x: tenths(x), y: tenths(y + 0.35 * size), ...looks }, inReadingOrder(text)];
  }

  lines(lines, x, middle, style) {
    return lines.map((line, at) => this.text(line, x, middle + LINE * (at - (lines.length - 1) / 2), style));
  }

  box(x, y, width, height, looks) {
    return ["rect", { x: tenths(x), y: tenths(y), width: tenths(width), height: tenths(height), rx: 5, ...looks }];
  }

  /** A box in a colour of the scale. Without a tint, it is only an outline. */
  tinted(x, y, width, height, tint, outline = {}) {
    const [colour, strength] = tint ?? [this.paper, 0];
    const fill = { fill: colour, "fill-opacity": Math.round(100 * DEEPEST * strength) / 100 };
    const stroke = strength > 0.2 ? { stroke: colour, "stroke-opacity": strength } : { stroke: this.line };
    return [
      this.box(x, y, width, height, { fill: this.paper }),
      this.box(x, y, width, height, { ...fill, ...stroke, ...outline }),
    ];
  }

  /** Unseen, until the view marks its node. */
  ring(x, y, width, height) {
    return this.box(x, y, width, height, { class: "ring", fill: "none" });
  }

  edge({ card }, route, width) {
    const looks = { "data-to": card.id, fill: "none", stroke: this.line, "stroke-width": tenths(width), "stroke-linejoin": "round" };
    return ["path", { d: route, ...looks, ...(card.kind === "more" && { "stroke-dasharray": "3 3" }) }];
  }

  /** What opens or closes a split. The view shows a minus only on the node at hand. */
  toggle(item, x, middle, width) {
    const folded = isFolded(item);
    const button = this.box(x, middle - 8, width, 16, { rx: 8, fill: this.paper, stroke: this.line });
    const reach = this.box(x - 4, middle - 11, width + 8, 22, { fill: "none" });
    const words = this.text(folded ? foldedWords(item) : "−", x + width / 2, middle, { anchor: "middle" });
    return ["g", { class: folded ? "toggle" : "toggle closes" }, [reach, button, words]];
  }
}

const foldedWords = ({ card }) => `+ ${plural(card.leaves, "leaf", "leaves")}`;
const subjectOf = ({ column, condition }) => (condition?.startsWith(`${column} is `) ? `${column} is` : column);
const DASHED = { "stroke-dasharray": "4 3" };

/** Nodes as cards, for a tree that grows downwards. An edge's label stands on its card. */
class CardStyle {
  static LEAD = { size: 15, bold: true };

  constructor(pen, view, drawing) {
    Object.assign(this, { pen, predicts: drawing.predicts, figures: Object.entries(view.lines) });
  }

  /** A card's figures, line by line: [text, words, tint]. Those with a tint are large. */
  figuresOf({ figures, kind }) {
    if (!figures) return kind === "more" ? [] : [["", "figures withheld"]];
    return this.figures.flatMap(([name, words]) => {
      const [text, tint] = figures[name];
      const isLong = name === "counts" && this.pen.width(text) > 120;
      return (isLong ? text.split(" · ") : [text]).map((line) => [line, words, tint]);
    });
  }

  titleOf(card) {
    const named = card.label && [`#${card.label[0]}`, card.label[1]].join(" ").trim();
    if (card.kind !== "leaf") return byHand(card, card.title);
    const answer = this.predicts ? ["→", card.title, card.hint].join(" ").trim() : card.hint;
    return byHand(card, [named, answer].filter(Boolean).join(" "));
  }

  /** The widths at which figures are whole, and at which all text is. */
  widths(items) {
    const { pen } = this;
    const line = ([text, words, tint]) => pen.width(text, tint ? CardStyle.LEAD : {}) + Math.min(70, pen.width(` ${words}`));
    const words = (text, style) => Math.min(170, pen.width(text, style));
    const figures = largest(items, ({ card }) => largest(this.figuresOf(card), line), 76);
    const texts = largest(items, ({ card }) => Math.max(words(this.titleOf(card), { bold: true }), words(card.edge)));
    return [Math.min(200, Math.max(figures, 0.6 * texts)), Math.min(200, Math.max(figures, texts))].map((width) => width + 2 * PAD + 2);
  }

  /** Gives an item its `width`, `height` and `shapes`, and the heights at which edges meet it. */
  draw(item, width) {
    const { pen } = this;
    const { card } = item;
    const [middle, room] = [width / 2, width - 2 * PAD];
    const edge = card.edge ? pen.wrap(card.edge, width - PAD) : [];
    const top = edge.length && LINE * edge.length + 6;
    const shapes = [];
    let y = top;
    for (const [text, words, tint] of this.figuresOf(card)) {
      const style = tint ? CardStyle.LEAD : {};
      const height = tint ? 24 : 17;
      const shown = pen.clip(text, room, style);
      const rest = words && pen.clip(words, room - pen.width(shown, style) - 3);
      const left = middle - (pen.width(shown, style) + (rest ? pen.width(rest) + 4 : 0)) / 2;
      if (tint) shapes.push(pen.tinted(2, y + 2, width - 4, height - 2, tint, { stroke: "none", rx: 4 })[1]);
      shapes.push(pen.text(shown, left, y + 1 + height / 2, style));
      if (rest) shapes.push(pen.text(rest, left + pen.width(shown, style) + 4, y + 1 + height / 2 + Boolean(tint), { faint: !tint }));
      y += height;
    }
    const isReal = card.kind === "split" || card.kind === "leaf";
    const style = { anchor: "middle", bold: isReal, italic: !isReal, faint: !isReal };
    const title = this.titleOf(card) ? pen.wrap(this.titleOf(card), room, style) : [];
    shapes.push(...pen.lines(title, middle, y + 2 + (LINE * title.length) / 2, style));
    y += LINE * title.length + (title.length ? 7 : 3) + 6 * isFolded(item);
    const outline = card.kind === "leaf" ? { stroke: card.colour, "stroke-width": 1.6 } : { stroke: pen.faint, "stroke-width": 0.8, ...(!isReal && DASHED) };
    const label = largest(edge, (line) => pen.width(line)) + PAD;
    item.shapes = [
      edge.length > 0 && pen.box(middle - label / 2, 1, label, top - 1, { rx: 0, fill: pen.paper }),
      ...pen.lines(edge, middle, top / 2 - 1, { anchor: "middle" }),
      pen.box(0, top, width, y - top, { class: "body", rx: 6, fill: pen.paper, ...outline }),
      pen.ring(0, top, width, y - top),
      ...shapes,
      ...this.below(item, middle, y),
    ].filter(Boolean);
    Object.assign(item, { width, top, bottom: y, height: y + (card.pruned ? 26 : 8 * isFolded(item)) });
  }

  below(item, middle, y) {
    const { pen } = this;
    if (item.card.kind === "split") {
      const width = isFolded(item) ? pen.width(foldedWords(item)) + 12 : 18;
      return [pen.toggle(item, middle - width / 2, y + 2 * !isFolded(item), width)];
    }
    if (!item.card.pruned) return [];
    return [
      ["path", { d: `M${middle - 14} ${y + 11}L${middle} ${y + 1}l14 10`, fill: "none", stroke: pen.faint, "stroke-dasharray": "2 2" }],
      pen.text(`${grouped(item.card.pruned)} leaves pruned`, middle, y + 19, { anchor: "middle", faint: true }),
    ];
  }
}

/** Nodes as rows: figures, then the condition, then for a loose end what it comes to. */
class RowStyle {
  constructor(pen, view, drawing, items) {
    Object.assign(this, { pen, predicts: drawing.predicts });
    const shown = items.filter(({ card }) => card.figures);
    this.columns = Object.entries(view.columns).map(([name, heading], at) => {
      const isPill = at === 0 || shown.some(({ card }) => card.figures[name][1]);
      const widest = largest(shown, ({ card }) => pen.width(card.figures[name][0], { bold: isPill }), 20);
      return { name, heading, isPill, width: Math.min(isPill ? 130 : 190, widest) + (isPill ? 10 : 6) };
    });
    this.stub = largest(items, ({ card }) => (card.pruned ? pen.width(grouped(card.pruned)) + 16 : 0));
    this.number = largest(items, ({ card }) => (card.label ? pen.width(`#${card.label[0]}`) + PAD : 0));
  }

  /** An open split has room for its coloured figures, or for two. */
  columnsOf(item) {
    return this.columns.filter(({ isPill }, at) => isPill || at < 2 || !item.children.length);
  }

  tailOf(item) {
    const { card } = item;
    if (card.kind === "split") return isFolded(item) ? foldedWords(item) : "";
    if (card.kind !== "leaf") return card.kind === "unsplit" ? card.title : "";
    if (this.predicts) return card.label?.[1] || card.title;
    return [card.label?.[1], card.hint].filter(Boolean).join(" ");
  }

  /** The width of a loose end's tail and number, with the margin after them. */
  tail(item) {
    const words = Math.min(150, this.pen.width(this.tailOf(item), { bold: true }));
    return words + 12 * isFolded(item) + (item.card.label ? this.number : 0) + (isFolded(item) ? 2 : PAD);
  }

  textOf({ card }) {
    if (card.kind === "more") return card.title;
    // A condition names more levels than its edge does, which a row has no room for.
    const short = card.condition?.length > card.column?.length + card.edge?.length + " is ".length;
    const condition = short ? `${subjectOf(card)} ${card.edge}` : (card.condition ?? "All rows");
    return card.by_hand ? `${condition}, then ${card.kind === "leaf" ? "stopped" : "split"} by hand` : condition;
  }

  /** The width of all but the condition. */
  fixed(item) {
    return sum(this.columnsOf(item).map(({ width }) => width + 2)) + PAD + (item.children.length ? 2 : this.tail(item) + PAD);
  }

  /** The width at which nothing is cut: with the condition shortened to so many `lines`, or else whole. */
  natural(item, lines = 0) {
    const { card } = item;
    const whole = this.pen.width(this.textOf(item));
    const parts = lines > 1 ? [subjectOf(card), card.edge] : [`${card.column}: ${card.edge}`];
    const broken = lines && card.edge && !card.by_hand ? largest(parts, (part) => this.pen.width(part)) : whole;
    return this.fixed(item) + Math.min(340, whole, broken);
  }

  /** Where a condition is too long, its column's name gives way before its values do. */
  conditionOf(item, room, lines) {
    const { pen } = this;
    const { column, edge } = item.card;
    const text = this.textOf(item);
    if (!edge || pen.width(text) <= room + 0.5) return [pen.clip(text, room)];
    if (lines > 1) return [pen.clip(subjectOf(item.card), room), pen.clip(edge, room)];
    const name = pen.clip(column, Math.max(0.45 * room, room - pen.width(`: ${edge}`)));
    return [pen.clip(`${name}: ${edge}`, room)];
  }

  draw(item, width, height, lines, isListed = false) {
    const { pen } = this;
    const { card } = item;
    const [middle, isEnd] = [height / 2, !item.children.length];
    const isOpen = card.kind === "unsplit" || card.kind === "more";
    const condition = this.conditionOf(item, width - this.fixed(item) - (isListed && !isEnd ? 24 : 0), lines);
    const pill = Math.min(height, 20);
    const shapes = [];
    let x = 0;
    for (const { name, isPill, width: room } of card.kind === "more" ? [] : this.columnsOf(item)) {
      const [text, tint] = card.figures?.[name] ?? [isPill ? "–" : ""];
      const [top, tall] = isEnd ? [0, height] : [middle - pill / 2, pill];
      if (isPill) shapes.push(...pen.tinted(x, top, room, tall, tint, isOpen ? { stroke: pen.faint, ...DASHED } : {}));
      const style = isPill ? { bold: true, anchor: "middle" } : { faint: true, anchor: "end" };
      shapes.push(pen.text(pen.clip(text, room - 6, style), x + (isPill ? room / 2 : room - 2), middle, style));
      x += room + 2;
    }
    shapes.push(...pen.lines(condition, x + PAD, middle, { faint: card.kind === "more" }));
    const used = isEnd ? width : x + PAD + largest(condition, (line) => pen.width(line)) + 4;
    const ground = isEnd ? (isOpen ? { fill: pen.paper, stroke: pen.faint, ...DASHED } : { fill: pen.ground }) : { fill: "none" };
    item.shapes = [pen.box(0, 0, used, height, { class: "body", ...ground }), ...shapes, pen.ring(0, 0, used, height), ...this.end(item, width, middle, isListed)];
    Object.assign(item, { width: used, height });
  }

  end(item, width, middle, isListed) {
    const { pen } = this;
    const { card } = item;
    if (card.kind === "split") {
      const room = pen.width(foldedWords(item)) + 12;
      return [isFolded(item) ? pen.toggle(item, width - room - 2, middle, room) : pen.toggle(item, isListed ? width - 20 : -17, middle, 16)];
    }
    const style = { anchor: "end", ...(card.kind === "leaf" ? { bold: true } : { faint: true, italic: true }) };
    const number = card.label ? this.number : 0;
    const tail = [pen.text(pen.clip(this.tailOf(item), this.tail(item) - number - PAD, style), width - number - PAD, middle, style)];
    if (card.label) tail.push(pen.text(`#${card.label[0]}`, width - PAD, middle, { anchor: "end", faint: true }));
    if (!card.pruned) return tail;
    const stub = { d: `M${tenths(width + 1)} ${middle}h11`, stroke: pen.faint, "stroke-dasharray": "2 2" };
    return [...tail, ["path", stub], pen.text(grouped(card.pruned), width + 14, middle, { faint: true })];
  }

  /** The line of headings over the loose ends, which start at `x`. */
  headings(x, width, items) {
    const { pen } = this;
    const style = { faint: true };
    const words = this.columns.map(({ heading }) => heading).join(" · ");
    const hasAnswers = this.predicts && items.some(({ card }) => card.kind === "leaf" && !card.label?.[1]);
    const answers = hasAnswers ? [pen.text("predicts", x + width - PAD - this.number, 7, { ...style, anchor: "end" })] : [];
    const cut = this.stub ? [pen.text("cut", x + width + 6, 7, style)] : [];
    return [pen.text(pen.clip(words, width - 56 - this.number), x + 2, 7, style), ...answers, ...cut];
  }
}

/** All that is known of a node but its condition, in sentences. */
function sentences(card) {
  const opening = {
    split: `Asks: ${card.title}`,
    leaf: `Predicts ${card.title}.`,
    unsplit: "Not split yet.",
    more: card.title,
  }[card.kind];
  const pruned = card.pruned && `Pruning cut ${grouped(card.pruned)} leaves here.`;
  const segment = card.label && `Segment ${card.label.filter(String).join(", ")}.`;
  return [segment, opening, card.summary, card.by_hand && "Made by hand.", card.note, pruned].filter(Boolean).join(" ");
}

/** For a tooltip, and for screen readers. */
const described = (card) => [card.condition, sentences(card)].filter(Boolean).join(". ");
