// The tree as a still picture, with a heading and a legend. This runs outside any browser.

const SLIDE = { width: 1280, height: 720, margin: 36, top: 104 };
/** A slide's least scale, which makes type of 18 px: 13.5 points on a wide slide. */
const SLIDE_SCALE = 1.5;
/** What lies deeper is folded, as the stack is small here. */
const MOST_LEVELS = 40;
const PRINT = { ink: "#1a1f2b", faint: "#565d6b", line: "#bcc2cc", ground: "#f2f4f7", paper: "#ffffff" };
/** Helvetica's widths, which Arial and Liberation Sans share, in thousandths of the type's size. */
const LETTERS = new Map(
  Object.entries({
    222: "ijl'",
    278: " !,./:;I[\\]ft|·",
    333: "()-r`{}“”\"",
    500: "Jcksvxyz",
    584: "+<=>~×≤",
    611: "FTZ",
    667: "&ABEKPSVXY",
    722: "CDHNRUw",
    778: "GOQ",
    833: "Mm",
    889: "%",
    1000: "@W…→",
  }).flatMap(([width, letters]) => [...letters].map((letter) => [letter, Number(width)])),
);

function measureHelvetica(text, bold) {
  let width = 0;
  for (const letter of text) {
    const usual = letter > "\u2e7f" ? 1000 : letter > "\u024f" ? 640 : 556;
    width += (LETTERS.get(letter) ?? usual) + (bold && /\p{L}/u.test(letter) ? 45 : 0);
  }
  return (width * TYPE) / 1000;
}

/** Holds each text to its measured width, so that no reader's wider font makes words collide. */
class PrintPen extends Pen {
  text(text, x, y, style) {
    const [tag, looks, shown] = super.text(text, x, y, style);
    return [tag, { ...looks, textLength: tenths(this.width(text, style)), lengthAdjust: "spacingAndGlyphs" }, shown];
  }
}

/** The shape of a whole SVG document. */
function still(drawing, isSlide) {
  const known = new Map();
  const pen = new PrintPen(PRINT, (text, bold) => {
    const key = `${bold} ${text}`;
    return known.get(key) ?? known.set(key, measureHelvetica(text, bold)).get(key);
  });
  const { margin, top } = SLIDE;
  const least = isSlide ? SLIDE_SCALE : 1;
  const room = { width: (SLIDE.width - 2 * margin) / least, height: (SLIDE.height - top - margin / 2) / least };
  const families = familiesOf(drawing.cards);
  const leaves = drawing.cards[0].leaves ?? 1;
  const ends = HEADINGS + TIGHT * leaves <= room.height ? leaves : endsThatFit(room.height);
  const opened = isSlide
    ? openLargest(families, ends, new Set(), ends - (ends < leaves))
    : new Map(drawing.cards.filter(({ id }) => id.split(".").length <= MOST_LEVELS).map(({ id }) => [id, Infinity]));
  const tree = arrange(visibleTree(families, opened), drawing, { pen, shows: drawing.shows, room, most: 2.4 / least });
  const scale = least * (isSlide ? Math.min(tree.scale, room.width / tree.width) : tree.scale);
  const width = Math.ceil(Math.max(SLIDE.width, scale * tree.width + 2 * margin - 1));
  const height = Math.ceil(Math.max(SLIDE.height, scale * tree.height + top + margin / 2 - 1));
  const group = (x, y, by, shapes) => ["g", { transform: `translate(${tenths(x)} ${tenths(y)}) scale(${by})` }, shapes];
  const nodes = tree.items.map(({ card, x, y, shapes }) =>
    ["g", { "data-id": card.id, transform: `translate(${tenths(x)} ${tenths(y)})` }, [
      ["title", {}, described(card)],
      ...shapes.filter(([, looks]) => !["toggle closes", "ring"].includes(looks.class)),
    ]],
  );
  const legend = legendOf(drawing, pen, (width - 2 * margin) / SLIDE_SCALE);
  const key = pen.clip(drawing.key, (width - 2 * margin) / SLIDE_SCALE - legend.width - 12);
  const heading = { size: 28, bold: true };
  return [
    "svg",
    { xmlns: "http://www.w3.org/2000/svg", width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "Helvetica, Arial, 'Liberation Sans', sans-serif" },
    [
      ["title", {}, drawing.heading],
      pen.box(0, 0, width, height, { rx: 0, fill: pen.paper }),
      pen.text(pen.clip(drawing.heading, width - 2 * margin, heading), margin, 38, heading),
      group(margin, 62, SLIDE_SCALE, [...legend.shapes, pen.text(key, legend.width + 12, 9, { faint: true })]),
      group((width - scale * tree.width) / 2, top + (height - top - margin / 2 - scale * tree.height) / 2, scale, [
        ...tree.items.slice(1).map((item) => item.edge),
        ...tree.extras,
        ...nodes,
      ]),
    ],
  ];
}
