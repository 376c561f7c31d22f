// The report's drawing and what-if form. The form only spells the conditions that Python wrote.

const UNSEEN = -1;
const MOST_FIELDS = 16; // With more, only those on the case's path are shown.
const UNITS = [[/^d(ays?)?$/, 86400], [/^h(ours?|rs?)?$/, 3600], [/^m(in(ute)?s?)?$/, 60], [/^s(ec(ond)?s?)?$/, 1]];
const { drawing, fields, tests, predicted, answers, reasons, sentences, method } = JSON.parse(document.getElementById("report-data").textContent);
const form = document.getElementById("form");
const panel = document.getElementById("answer");
const brief = document.getElementById("brief");
const view = new TreeView(document.getElementById("drawing"));
view.show(drawing);

// Paper has its own width, and cannot be panned, so it gets a drawing of its own.
const printed = new TreeView(document.getElementById("printed"));
printed.show(drawing);

// Cards and tests are both listed level by level, so they pair up by position.
const testOf = new Map(drawing.cards.map((card, node) => [card.id, tests[node]]));
const answerOf = new Map(drawing.cards.map((card, node) => [card.id, answers[node]]));
const reasonsOf = new Map(drawing.cards.map((card, node) => [card.id, reasons[node]]));

function passes(test, value) {
  if (value === null) return test.missing;
  if (test.levels) return value === UNSEEN ? test.unseen : test.levels.includes(value);
  return !(value <= Number(test.above)) && !(value > Number(test.up_to));
}

/** The cards from the root down to the leaf that these values, by column, lead to. */
function route(values) {
  const path = [drawing.cards[0]];
  while (path.at(-1).kind === "split") {
    const branches = view.families.get(path.at(-1).id);
    path.push(branches.find(({ id }) => passes(testOf.get(id), values.get(testOf.get(id).column))));
  }
  return path;
}

function control({ type, levels }) {
  if (type !== "select") {
    const step = type === "date" ? "1" : "any";
    const max = { date: "9999-12-31", "datetime-local": "9999-12-31T23:59:59" }[type] ?? "";
    return Object.assign(element("input"), { type, step, max, placeholder: "missing" });
  }
  const options = levels.map((level, position) => new Option(level, position));
  return element("select", "", new Option("missing", ""), ...options, new Option("something else", UNSEEN));
}

/** Seconds in "1 d 6 h 15 min" or "30:15:00". NaN for anything else. */
function seconds(text) {
  const sign = text.startsWith("-") ? -1 : 1;
  const parts = text.toLowerCase().match(/\d+(?:\.\d+)?|[a-z]+|[^\s-]/g) ?? [];
  const isClock = parts[1] === ":";
  let total = parts.length > 1 ? 0 : NaN;
  for (let at = 0; at < parts.length; at += 2) {
    const unit = isClock ? (parts[at + 1] ?? ":") === ":" && "hms"[at / 2] : parts[at + 1];
    total += Number(parts[at]) * (UNITS.find(([name]) => name.test(unit))?.[1] ?? NaN);
  }
  return sign * total;
}

/** A field's value as the engine encodes it: null for a missing one, NaN for an unreadable one. */
function encoded({ type, markers, range, input: { value, validity } }) {
  if (validity.badInput) return NaN;
  if (value.trim() === "") return null;
  if (type === "time" || type === "text") return seconds(value.trim());
  if (type.startsWith("date")) return Date.parse(type === "date" ? value : `${value}Z`) / 1000;
  const isMarker = markers.some((marker) => marker.trim() && Number(marker) === Number(value));
  const inRange = Number(range[0]) <= Number(value) && Number(value) <= Number(range[1]);
  return isMarker || inRange ? null : Number(value);
}

/** The leaf's reason codes, numbered, and then the columns that do not raise its prediction. */
function explanation(leaf, values) {
  const [summary, ...lines] = reasonsOf.get(leaf.id).map((position) => sentences[position]);
  const item = ([column, words]) => {
    const value = values.get(column);
    const isNew = value === UNSEEN && fields.find((field) => field.column === column).type === "select";
    const note = value === null ? " Here it is missing." : isNew ? " Here it is something else." : "";
    return element("li", "", words + note);
  };
  const list = (tag, raises) => element(tag, "", ...lines.filter((line) => line[2] === raises).map(item));
  return lines.length ? [element("p", "", summary), list("ol", true), list("ul", false), element("p", "aside", method)] : [];
}

function support(path) {
  const leaf = path.at(-1);
  const known = path.findLast((card) => card.figures);
  const segment = `Segment ${leaf.label.filter(Boolean).join(": ")}`;
  if (known === leaf) return [`This is ${segment}.`, leaf.summary, leaf.note].join(" ");
  const wider = known ? ` The wider group around it has ${known.size}. ${known.summary}` : "";
  return `This is ${segment}. Its figures are withheld, to protect a very small group.${wider}`;
}

function answer(touched) {
  brief.textContent = "";
  const unreadable = fields.find((field) => Number.isNaN(encoded(field)));
  if (unreadable) {
    panel.replaceChildren(element("p", "", `Complete or clear ${unreadable.name} to see the answer.`));
    return null;
  }
  const values = new Map(fields.map((field) => [field.column, encoded(field)]));
  const path = route(values);
  const leaf = path.at(-1);
  const asked = new Set(path.slice(1).map(({ id }) => testOf.get(id).column));
  for (const { input, column } of fields) {
    input.parentElement.classList.toggle("asked", asked.has(column));
    input.parentElement.hidden = fields.length > MOST_FIELDS && !asked.has(column);
  }
  // An answer before the reader has said anything would pass for the tree's verdict on everyone.
  if (fields.length && !touched) {
    panel.replaceChildren(element("p", "", `Start with ${fields[0].name}, the tree's first question.`));
    return null;
  }
  const missing = fields.filter(({ column }) => asked.has(column) && values.get(column) === null);
  const advice = `The answer may change once you fill in ${missing.map(({ name }) => name).join(", ")}.`;
  const estimate = !drawing.predicts && leaf.hint ? " (an estimate)" : "";
  styled(brief, { "--colour": leaf.colour }).textContent = `${predicted}: ${answerOf.get(leaf.id)}${estimate}${missing.length ? ", so far" : ""}`;
  styled(panel, { "--colour": leaf.colour }).replaceChildren(
    element("p", "aside", `Predicted ${predicted}`),
    element("output", "", answerOf.get(leaf.id)),
    element("p", "", support(path)),
    ...explanation(leaf, values),
    missing.length ? element("p", "aside", advice) : "",
  );
  return leaf.id;
}

for (const field of fields) {
  field.input = Object.assign(control(field), { name: field.name });
  form.append(element("label", "", element("span", "", field.unit ? `${field.name} (${field.unit})` : field.name), field.input, element("small", "", field.hint)));
}
form.onsubmit = (event) => event.preventDefault();
form.oninput = ({ target }) => {
  // What is above grows to show the path, which must not move the field being typed in.
  const { top } = target.getBoundingClientRect();
  view.show({ ...drawing, lit: answer(true) });
  window.scrollBy(0, target.getBoundingClientRect().top - top);
};
answer(false);

window.onbeforeprint = () => document.querySelectorAll("details").forEach((fold) => (fold.open = true));

// Inside a preview's frame, a link to a section would load the page around it instead.
for (const link of document.querySelectorAll("nav a")) {
  link.onclick = (event) => {
    event.preventDefault();
    const section = Object.assign(document.querySelector(link.hash), { tabIndex: -1 });
    section.focus({ preventScroll: true });
    window.scrollTo(0, section.offsetTop - 12);
  };
}
