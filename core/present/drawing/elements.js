// The page's elements: shapes as SVG, the toolbar, the caption and the overview map.
// Users' text is only ever set as text.

const THEME = Object.fromEntries(["ink", "faint", "line", "ground", "paper"].map((name) => [name, `var(--${name})`]));

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function setAttributes(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null) target.removeAttribute(name);
    else if (target.getAttribute(name) !== String(value)) target.setAttribute(name, value);
  }
  return target;
}

function styled(target, properties) {
  for (const [name, value] of Object.entries(properties)) target.style.setProperty(name, value);
  return target;
}

function drawn([tag, attributes = {}, contents = []]) {
  const made = setAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  made.append(...(typeof contents === "string" ? [contents] : contents.map(drawn)));
  return made;
}

/** Give an element these shapes, unless it has them already. */
function fill(target, shapes) {
  const contents = JSON.stringify(shapes);
  if (target.contents !== contents) Object.assign(target, { contents }).replaceChildren(...shapes.map(drawn));
}

/** A pen that measures text in the font that an element has. */
function penFor(target) {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  const family = getComputedStyle(target).fontFamily;
  const known = [new Map(), new Map()];
  return new Pen(THEME, (text, bold) => {
    if (!known[+bold].has(text)) {
      context.font = `${bold ? 600 : 400} ${TYPE}px ${family}`;
      known[+bold].set(text, context.measureText(text).width);
    }
    return known[+bold].get(text);
  });
}

const ICONS = {
  "Zoom out": "M3 8h10",
  "Zoom in": "M3 8h10M8 3v10",
  "Fit in view": "M2.5 3.5h11v9h-11zM6 6.5h4v3h-4z",
  "Expand one more level": "M4.5 6L8 2.5 11.5 6M4.5 10L8 13.5 11.5 10",
  "Collapse the lowest level": "M4.5 2.5L8 6l3.5-3.5M4.5 13.5L8 10l3.5 3.5",
  "Full screen": "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
};

function iconButton(label, onclick, className = "") {
  const icon = drawn(["svg", { viewBox: "0 0 16 16", "aria-hidden": true }, [["path", { d: ICONS[label] }]]]);
  return Object.assign(element("button", className, icon), { type: "button", title: label, ariaLabel: label, onclick });
}

function menu(label, choose) {
  return Object.assign(element("select"), { title: label, ariaLabel: label, onchange: ({ target }) => choose(target.value) });
}

/** `options` are pairs of a value and its text. */
function setOptions(select, options, value) {
  const contents = JSON.stringify(options);
  if (select.contents !== contents) {
    Object.assign(select, { contents }).replaceChildren(...options.map(([key, text]) => new Option(text, key)));
  }
  select.value = value;
}

/** A node's whole rule, with one part for each column, and then all that is known of the node. */
function captionOf(id, cards) {
  if (!cards.has(id)) return [element("span", "", "Select a node to read its whole rule.")];
  const steps = lineage(id).slice(1).map((step) => cards.get(step));
  const parts = [...new Map(steps.map((card) => [card.column, card.merged])).values()];
  const rule = (parts.length ? parts : ["All training rows"]).flatMap((part, at) => [at > 0 && " and ", element("b", "", part)]);
  return [element("div", "rule", ...rule), element("div", "", sentences(cards.get(id)))];
}

/**
 * The whole tree in small, folded or not, with the root at the left. A node's height is its share
 * of the leaves. A frame surrounds the part that holds the nodes `inSight`.
 */
function overviewOf(families, inSight, marked) {
  const blocks = [];
  const walk = (card, depth, top, height) => {
    blocks.push({ card, depth, top, height });
    for (const child of families.get(card.id) ?? []) {
      const part = (height * (child.leaves ?? 1)) / card.leaves;
      // What is too thin to see is left to its parent's colour.
      if (part > 0.1) walk(child, depth + 1, top, part);
      top += part;
    }
  };
  walk(families.get("")[0], 0, 0, 100);
  const step = 100 / (1 + largest(blocks, ({ depth }) => depth));
  const place = ({ depth, top, height }, width = 100 - depth * step) => ({ x: depth * step, y: top, width, height });
  const shapes = blocks.flatMap((block) => {
    const [colour, strength] = tintOf(block.card) ?? [THEME.paper, 0];
    return [
      ["rect", { ...place(block), fill: THEME.paper }],
      ["rect", { ...place(block), fill: colour, "fill-opacity": 0.85 * strength, "data-goes-to": block.card.id }],
    ];
  });
  const marks = blocks.filter(({ card }) => marked(card)).map((block) => ["rect", { ...place(block, step), class: "mark" }]);
  const seen = blocks.filter(({ card }) => inSight.has(card.id));
  const [from, to] = [-largest(seen, ({ top }) => -top, -100), largest(seen, ({ top, height }) => top + height)];
  return [...shapes, ...marks, ["rect", { x: 0, y: from, width: 100, height: Math.max(0.5, to - from), class: "sight" }]];
}
