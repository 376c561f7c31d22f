// The markup of a card, the legend and the caption. Users' text is only ever set as text.

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function setAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null) target.removeAttribute(name);
    else target.setAttribute(name, value);
  }
}

function styled(target, properties) {
  for (const [name, value] of Object.entries(properties)) target.style.setProperty(name, value);
  return target;
}

const grouped = (number) => number.toLocaleString("en-US");
const plural = (number, one, many) => `${grouped(number)} ${number === 1 ? one : many}`;
const swatch = (colour, text) =>
  element("span", "swatch", styled(element("i"), { background: colour }), text);

function barOf(card) {
  const parts = card.bar.map(([colour, share]) =>
    styled(element("i"), { background: colour, width: `${100 * share}%` }),
  );
  return element("div", "bar", ...parts);
}

function titleOf({ title }) {
  const [, name, cut] = title.match(/^(.* )(≤ \S{1,14})$/s) ?? [title, title];
  // A long name breaks best after an underscore, or before a capital.
  const parts = name.split(/(?<=_)|(?<=[a-z])(?=[A-Z])/).flatMap((part) => [part, element("wbr")]);
  return element("b", "", ...parts, cut && element("span", "unbroken", cut));
}

function cardContents(card, classes) {
  const labels = card.edge ? [element("span", "diagram-only", card.edge), element("span", "list-only", card.condition)] : [];
  const edge = element("div", "edge", ...labels);
  if (card.kind === "more") return [edge, element("div", "card", card.title)];
  if (card.kind === "cut") return [edge, element("div", "card", barOf(card), card.size)];
  const counts = card.counts.slice(0, 3).map(([of, rows]) => swatch(classes[of].colour, grouped(rows)));
  const body = element(
    "div",
    "card",
    card.by_hand && element("div", "badge", "✎ by hand"),
    element("div", "head", titleOf(card), card.share && element("span", "", card.share)),
    card.bar.length > 0 && barOf(card),
    element("div", "counts", ...counts, card.counts.length > 3 && "…", card.mean),
    element("div", "facts", element("span", "", card.size), card.impurity && element("span", "", card.impurity)),
    card.hint && element("div", "hint", card.hint),
    card.kind === "split" && element("span", "toggle"),
  );
  return [edge, styled(body, { "--colour": card.colour })];
}

function figures(card, classes) {
  const counts = card.counts.map(([of, rows]) => `${grouped(rows)} ${classes[of].name}`);
  if (card.other_rows) counts.push(`${grouped(card.other_rows)} of other classes`);
  const details = [counts.join(", "), card.mean, card.impurity].filter(Boolean).join("; ");
  return `${card.size}${details && `: ${details}`}.`;
}

/** All that is known of a node, in full, for the caption, the tooltip and screen readers. */
function sentences(card, classes) {
  if (card.kind === "more") return card.title;
  const opening = {
    split: `Asks: ${card.title}`,
    leaf: `Predicts ${card.title}${card.share && ` (${card.share})`}.`,
    cut: "Cut by pruning.",
  }[card.kind];
  return [opening, figures(card, classes), card.by_hand && "Made by hand.", card.note]
    .filter(Boolean)
    .join(" ");
}

function legendContents({ legend, classes, key }) {
  const swatches = (entries) => entries.map(({ colour, name }) => swatch(colour, name));
  const rest = classes.slice(8);
  return [
    element("b", "", legend),
    ...swatches(classes.slice(0, 8)),
    rest.length > 0 &&
      element("details", "", element("summary", "", `${rest.length} more`), ...swatches(rest)),
    key && element("span", "key", key),
  ].filter(Boolean);
}
