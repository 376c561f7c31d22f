// Which nodes are open. An item is a visible node: { card, children, depth }.

const BRANCHES_AT_A_TIME = 20;

const parentId = (id) => id.slice(0, Math.max(0, id.lastIndexOf(".")));
const branchOf = (id) => Number(id.slice(id.lastIndexOf(".") + 1));
const lineage = (id) => (id ? [...lineage(parentId(id)), id] : []);
const flatten = (item) => [item, ...item.children.flatMap(flatten)];
const grouped = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");
const plural = (number, one, many) => `${grouped(number)} ${number === 1 ? one : many}`;
const familiesOf = (cards) => Map.groupBy(cards, (card) => parentId(card.id));
const largestFirst = (one, other) => (other.flow ?? 0) - (one.flow ?? 0);

/** The visible tree. `opened` maps an id to how many branches it shows; `kept` ones always show. */
function visibleTree(families, opened, kept = new Set(), card = families.get("")[0], depth = 0) {
  const wanted = opened.get(card.id) ?? 0;
  const cards = (wanted ? (families.get(card.id) ?? []) : []).filter(
    (child) => branchOf(child.id) < wanted || kept.has(child.id),
  );
  const children = cards.map((child) => visibleTree(families, opened, kept, child, depth + 1));
  if (cards.length && cards.length < card.branches) {
    const title = plural(card.branches - cards.length, "more branch", "more branches");
    children.push({ card: { id: `${card.id}.more`, kind: "more", title }, children: [], depth: depth + 1 });
  }
  return { card, children, depth };
}

/** Open the root and the `needed` ids, then the largest nodes first, up to so many loose `ends`. */
function openLargest(families, ends, needed = new Set(), branches = BRANCHES_AT_A_TIME) {
  const opened = new Map();
  const waiting = [...families.get("")];
  const isNeeded = ({ id }) => id === "r" || needed.has(id);
  for (let used = 1; waiting.length; ) {
    const card = waiting.sort((a, b) => isNeeded(b) - isNeeded(a) || largestFirst(a, b)).shift();
    const family = (families.get(card.id) ?? []).filter((child, at) => at < branches || isNeeded(child));
    const added = family.length - (family.length === card.branches);
    if (!family.length || (used + added > ends && !isNeeded(card))) continue;
    used += added;
    opened.set(card.id, branches);
    waiting.push(...family);
  }
  return opened;
}
