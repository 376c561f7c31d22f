// The tree as a still picture, with a heading and a legend. This runs outside any browser.

const SLIDE = { width: 1280, height: 720, margin: 36 };
const HEADING_SCALE = 2.3;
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
  const pen = new PrintPen(PRINT, measureHelvetica);
  const { margin } = SLIDE;
  const least = isSlide ? SLIDE_SCALE : 1;
  const across = SLIDE.width - 2 * margin;
  const heading = pen.flow([[drawing.heading, BOLD]], across / HEADING_SCALE);
  const legend = pen.flow([...legendOf(drawing), [drawing.key, { faint: true, gap: 14 }]], across / SLIDE_SCALE);
  const below = 28 + HEADING_SCALE * LINE * heading.length;
  const top = below + SLIDE_SCALE * LINE * legend.length + 14;
  const room = { width: across / least, height: Math.max(200, SLIDE.height - top - margin / 2) / least };
  const families = familiesOf(drawing.cards);
  const laidOut = (opened) => arrange(visibleTree(families, opened), drawing, { pen, shows: drawing.shows, room, most: 2.4 / least });
  let tree = isSlide ? null : laidOut(new Map(drawing.cards.filter(({ id }) => id.split(".").length <= MOST_LEVELS).map(({ id }) => [id, Infinity])));
  for (let ends = Math.floor(room.height / TIGHT); isSlide && ends > 1 && !tree?.fits; ends -= 1) {
    tree = laidOut(openLargest(families, ends, new Set(), ends - (ends < drawing.cards[0].leaves)));
  }
  const scale = least * (isSlide ? Math.min(tree.scale, room.width / tree.width, room.height / tree.height) : tree.scale);
  const width = Math.ceil(Math.max(SLIDE.width, scale * tree.width + 2 * margin - 3));
  const height = isSlide ? SLIDE.height : Math.ceil(Math.max(SLIDE.height, scale * tree.height + top + margin / 2 - 3));
  const group = (x, y, by, shapes) => ["g", { transform: `translate(${tenths(x)} ${tenths(y)}) scale(${by})` }, shapes];
  const nodes = tree.items.map(({ card, x, y, shapes }) =>
    ["g", { "data-id": card.id, transform: `translate(${tenths(x)} ${tenths(y)})` }, [
      ["title", {}, described(card)],
      ...shapes.filter(([, looks]) => looks.class !== "toggle closes"),
    ]],
  );
  return [
    "svg",
    { xmlns: "http://www.w3.org/2000/svg", width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "Helvetica, Arial, 'Liberation Sans', sans-serif" },
    [
      ["title", {}, drawing.heading],
      pen.box(0, 0, width, height, { rx: 0, fill: pen.paper }),
      group(margin, 22, HEADING_SCALE, pen.paragraph(heading, 0, 0)),
      group(margin, below, SLIDE_SCALE, pen.paragraph(legend, 0, 0)),
      group((width - scale * tree.width) / 2, top + Math.max(0, height - top - margin / 2 - scale * tree.height) / 2, scale, [...tree.edges, ...tree.headings, ...nodes]),
    ],
  ];
}
