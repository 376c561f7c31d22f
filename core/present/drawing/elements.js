// The page's elements: shapes as SVG, the toolbar and the caption.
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
  return new Pen(THEME, (text, bold) => {
    context.font = `${bold ? 600 : 400} ${TYPE}px ${family}`;
    return context.measureText(text).width;
  });
}

const ICONS = {
  "Previous match": "M10 3.5L5.5 8l4.5 4.5",
  "Next match": "M6 3.5L10.5 8 6 12.5",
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
function captionOf(id, cards, opening, tested) {
  if (!cards.has(id)) return element("div", "told", "Select a node to read its whole rule.");
  const steps = lineage(id).slice(1).map((step) => cards.get(step));
  const parts = [...new Map(steps.map((card) => [card.column, card.merged])).values()];
  const rule = (parts.length ? parts : ["All training rows"]).flatMap((part, at) => [at > 0 && " and ", element("b", "", part)]);
  return element("div", "told", element("div", "", opening, element("span", "rule", ...rule)), element("div", "", nodeInWords(cards.get(id)), tested && ` ${tested}`));
}

/** A split's column as stacked bars, with its cuts. distribution.py describes the data. */
function distributionOf({ title, series, bars, cuts, ticks }, pen, width) {
  const [top, base, step] = [16, 58, width / bars.length];
  const tallest = largest(bars, ([, heights]) => sum(heights));
  const shapes = bars.map(([name, heights], at) => {
    let y = base;
    const parts = heights.map((rows, k) => {
      const height = (rows / tallest) * (base - top);
      return pen.box(step * (at + 0.08), (y -= height), 0.84 * step, height, { rx: 0, fill: series[k][1] });
    });
    const counts = heights.flatMap((rows, k) => (rows ? [`${series[k][0]}: ${grouped(rows)}`] : []));
    return ["g", {}, [["title", {}, [name, ...counts].join("\n")], ...parts]];
  });
  // Labels come in order of need, and one that would touch an earlier one is left to the tooltips.
  const taken = [];
  const label = (text, at, y, style) => {
    const half = pen.width(text, style) / 2;
    const x = Math.max(half, Math.min(width - half, step * at));
    if (2 * half > width || taken.some((other) => other.y === y && Math.abs(other.x - x) < other.half + half + 5)) return;
    taken.push({ x, y, half });
    shapes.push(pen.text(text, x, y, { anchor: "middle", ...style }));
  };
  label(title, 0, 7, FAINT);
  for (const [at, text] of cuts) {
    shapes.push(pen.path(`M${step * at} ${top - 1}V${base + 2}`, { stroke: pen.ink, "stroke-width": 1.5 }));
    if (text) label(text, at, base + 9, BOLD);
  }
  for (const [at, text] of ticks) label(text, at, base + 9, FAINT);
  const described = [`${title}, by ${series.map(([name]) => name).join(", ")}`, ...cuts.map(([, text]) => text && `cut at ${text}`)];
  return drawn(["svg", { class: "distribution", width, height: base + 16, role: "img", "aria-label": described.filter(Boolean).join("; ") }, shapes]);
}
