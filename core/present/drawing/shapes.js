// Text, boxes and small charts. A shape is an SVG element as data: [tag, attributes, text or shapes].

/** The least size of type. All sizes here are before the layout's `scale`, which is at least 1. */
const TYPE = 12;
const LINE = 14;
const PAD = 6;
const SWATCH = 9;
/** At this opacity, text can still be read on the strongest colour. */
const DEEPEST = 0.62;
/** Only a word that is wider than this is broken between its letters, unless there is no room. */
const LONGEST_WORD = 170;
const [BOLD, FAINT] = [{ bold: true }, { faint: true }];

const tenths = (number) => Math.round(10 * number) / 10;
const largest = (list, of, least = 0) => list.reduce((most, one) => Math.max(most, of(one)), least);
const sum = (list) => list.reduce((total, one) => total + one, 0);
const isFolded = ({ card, children }) => card.kind === "split" && !children.length;
const foldedWords = ({ card }) => `+ ${plural(card.leaves, "leaf", "leaves")}`;
const tintOf = (card) => card.figures?.lead[1];
/** A line may end after a space, an underscore or a hyphen, but not between a sign and its number. */
const wordsOf = (text) => text.split(/(?<=[^≤≥<>→] |_|\p{L}{2}[-/])(?=\S)/u);

/** As `in_reading_order` in wording.py: signs and numbers after a Hebrew or Arabic phrase keep their order. */
const RIGHT_TO_LEFT = "[\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc]+";
const RIGHT_TO_LEFT_PHRASE = new RegExp(`${RIGHT_TO_LEFT}(?:[ _./'"\\u200c-]+${RIGHT_TO_LEFT})*`, "g");
const inReadingOrder = (text) => text?.replace?.(RIGHT_TO_LEFT_PHRASE, "$&\u200e") ?? text;

/** Makes shapes in a theme's colours: { ink, faint, line, ground, paper }. A run is [text, style]. */
class Pen {
  constructor(theme, measure) {
    const known = [new Map(), new Map()];
    Object.assign(this, theme);
    this.measure = (text, bold) => known[+bold].get(text) ?? known[+bold].set(text, measure(text, bold)).get(text);
  }

  width(text, { size = TYPE, bold = false, swatches = [] } = {}) {
    return (text ? (this.measure(text, bold) * size) / TYPE : 0) + (swatches.length && SWATCH * swatches.length + 4);
  }

  /** The least width in which runs keep their words whole, and that in which each has one line. */
  widths(runs) {
    const word = ([text, style]) => largest(wordsOf(text), (one) => Math.min(LONGEST_WORD, this.width(one.trimEnd(), style)));
    return [largest(runs, word), largest(runs, (run) => this.width(...run))];
  }

  /** Text in as many lines as it needs. Nothing is ever cut short. */
  wrap(text, room, style) {
    const fits = (line) => this.width(line.trimEnd(), style) <= room + 0.5;
    if (fits(text)) return [text];
    const lines = [""];
    for (const part of wordsOf(text).flatMap((word) => (fits(word) ? [word] : [...word]))) {
      if (!lines.at(-1) || fits(lines.at(-1) + part)) lines[lines.length - 1] += part;
      else lines.push(part);
    }
    return lines.map((line) => line.trimEnd());
  }

  /** Runs as lines: { parts, width }. Unless they are kept `apart`, runs that fit share a line. */
  flow(runs, room, apart = false) {
    const lines = [];
    for (const [whole, style = {}] of runs.filter(([text]) => text)) {
      const [last, gap] = [lines.at(-1), style.gap ?? 4];
      const joins = !apart && last && last.width + gap + this.width(whole, style) <= room + 0.5;
      for (const text of this.wrap(whole, room, style)) {
        const line = joins ? last : lines[lines.push({ parts: [], width: -gap }) - 1];
        line.parts.push({ text, style, x: line.width + gap });
        line.width += gap + this.width(text, style);
      }
    }
    return lines;
  }

  /** Lines from the `top` down. At `x` is their start, or with an `align` of 0.5 or 1 their middle or end. */
  paragraph(lines, x, top, align = 0) {
    return lines.flatMap(({ parts, width }, row) =>
      parts.flatMap(({ text, style: { swatches = [], ...style }, x: along }) => {
        const [left, middle] = [x + along - align * width, top + LINE * (row + 0.5)];
        const colours = swatches.map((tint, at) => this.box(left + SWATCH * at, middle - 5, SWATCH, 10, { rx: 0, ...this.tinted(tint) }));
        return [...colours, this.text(text, left + this.width("", { swatches }), middle, style)];
      }),
    );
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

  box(x, y, width, height, looks) {
    return ["rect", { x: tenths(x), y: tenths(y), width: tenths(width), height: tenths(height), rx: 4, ...looks }];
  }

  /** Numbers in the `route` are rounded. */
  path(route, looks) {
    return ["path", { d: route.replace(/\d+\.\d\d+/g, tenths), fill: "none", ...looks }];
  }

  tinted([colour, strength] = [this.paper, 0]) {
    return { fill: colour, "fill-opacity": Math.round(100 * DEEPEST * strength) / 100 };
  }

  /** What opens or closes a split, and ends at `right`. The view shows a minus only on the node at hand. */
  toggle(item, right, middle) {
    const words = isFolded(item) ? foldedWords(item) : "−";
    const width = this.width(words) + 12;
    const button = this.box(right - width, middle - 8, width, 16, { rx: 8, fill: this.paper, stroke: this.line });
    const reach = this.box(right - width - 4, middle - 11, width + 8, 22, { fill: "none" });
    const label = this.text(words, right - width / 2, middle, { anchor: "middle" });
    return ["g", { class: isFolded(item) ? "toggle" : "toggle closes" }, [reach, button, label]];
  }
}

/** The charts of a tree's loose ends, on one scale. leaf_chart.py describes the four kinds. */
class Charts {
  constructor(pen, items, classes) {
    const charts = items.filter((item) => item.card.chart && !item.children.length).map((item) => item.card.chart);
    Object.assign(this, { pen, classes, overall: items[0].card.chart, kind: charts[0]?.kind });
    const values = charts.map((chart) => chart.value ?? chart.times?.at(-1) ?? 0);
    const range = (list) => [-largest(list, (one) => -one, -Infinity), largest(list, (one) => one, -Infinity)];
    const [least, most] = range(this.kind === "spread" ? values : [0, ...values]);
    // One leaf's long interval runs off the scale, or it would squeeze all the others.
    const reach = (most - least) / 2 || Infinity;
    const [low, high] = range([least, most, ...charts.flatMap((chart) => [chart.low ?? least, chart.high ?? most])]);
    [this.from, this.to] = [Math.max(low, least - reach), Math.min(high, most + reach)];
  }

  get heading() {
    const end = grouped(this.to >= 1000 ? Math.round(this.to) : Number(this.to.toPrecision(3)));
    return { estimate: "95% interval", spread: "± 1 SD", shares: "all classes", curve: `event-free, to ${end}` }[this.kind];
  }

  draw(card, x, y, width, height) {
    const { pen, overall } = this;
    const { kind, value, low, high, shares } = card.chart ?? {};
    const at = (number) => x + width * Math.max(0, Math.min(1, (number - this.from) / (this.to - this.from || 1)));
    const [middle, fill] = [y + height / 2, tintOf(card)?.[0] ?? pen.faint];
    const bar = (from, to, looks) => pen.box(Math.min(from, to), middle - 6, Math.abs(to - from), 12, { rx: 2, fill, ...looks });
    const upright = (number, looks) => pen.path(`M${at(number)} ${y}v${height + 2}`, { stroke: pen.faint, "stroke-opacity": 0.6, ...looks });
    if (kind === "shares") {
      let start = x;
      return shares.flatMap((share, k) => (share ? [bar(start, (start += share * width), { rx: 0, fill: this.classes[k][1][0] })] : []));
    }
    if (kind === "curve") {
      const steps = ({ times, levels }) => `M${x} ${y + 2}${times.map((time, k) => `H${at(time)}V${y + 2 + (1 - levels[k]) * (height - 4)}`).join("")}`;
      const area = pen.path(`${steps(card.chart)}V${y + height - 2}H${x}z`, { fill, "fill-opacity": 0.18 });
      return [area, ...(overall ? [pen.path(steps(overall), { stroke: pen.line })] : []), pen.path(steps(card.chart), { stroke: fill, "stroke-width": 1.6 })];
    }
    if (!kind) return [];
    const guides = [this.from < 0 && this.to > 0 && upright(0), overall && upright(overall.value, { "stroke-dasharray": "2 2" })].filter(Boolean);
    if (kind === "spread") {
      return [...guides, bar(at(low), at(high), { rx: 6, "fill-opacity": 0.35 }), ["circle", { cx: tenths(at(value)), cy: tenths(middle), r: 4, fill }]];
    }
    const caps = [low, high].filter((end) => end >= this.from && end <= this.to).map((end) => `M${at(end)} ${middle - 3}v6`);
    const interval = low === null ? [] : [pen.path(`M${at(low)} ${middle}H${at(high)}${caps.join("")}`, { stroke: pen.ink, "stroke-opacity": 0.75 })];
    return [...guides, bar(at(0), at(value)), ...interval];
  }
}

/** The colour scale, or the classes' colours, as runs. */
function legendOf({ legend, scale, classes }) {
  const ramp = ([colour], strengths) => strengths.map((strength) => [colour, strength]);
  const [low, centre, high] = scale;
  const marks = scale.length && [
    [low[0], { faint: true, gap: 10 }],
    [centre[0], { faint: true, swatches: ramp(low[1], [1, 0.75, 0.5, 0.25]) }],
    [high[0], { faint: true, swatches: ramp(high[1], [0.25, 0.5, 0.75, 1]) }],
  ];
  const named = classes.slice(0, 12).map(([name, [colour]]) => [name, { gap: 10, swatches: [[colour, 1 / DEEPEST]] }]);
  return [[legend, BOLD], ...(marks || []), ...named, [classes.length > 12 ? `and ${classes.length - 12} more` : "", FAINT]];
}

/** All that is known of a node but its condition, in sentences. */
function nodeInWords(card) {
  const opening = {
    split: `Asks: ${card.title}`,
    leaf: card.action ? `${card.action}.` : `Predicts ${card.answer ?? card.title}.`,
    unsplit: "Not split yet.",
    more: card.title,
  }[card.kind];
  const pruned = card.pruned && `Pruning cut ${grouped(card.pruned)} leaves here.`;
  const segment = card.label && `Segment ${card.label.filter(String).join(", ")}.`;
  return [segment, opening, card.summary, card.by_hand && "Made by hand.", card.note, pruned].filter(Boolean).join(" ");
}

/** For a tooltip, and for screen readers. */
const described = (card) => [card.condition, nodeInWords(card)].filter(Boolean).join(". ");
