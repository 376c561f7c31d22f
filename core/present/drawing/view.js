// The interactive tree: what is open, selected and sought, and the elements that show it.

const MOST_VISIBLE = 400;
/** The room that is kept for the caption. A longer one takes more, but moves no node. */
const CAPTION = 52;
/** If what is above the frame grows or shrinks by less than this, the tree keeps its layout. */
const STEADY = 100;
/** A small tree may take this height to hang from its root, even where less is aimed at. */
const HANGING = 440;
const LAYOUT_NAMES = [["", "Best fit"], ["rows", "Rows"], ["down", "Top down"]];

class TreeView {
  /** What the user opened or closed: id → number of branches shown. It overrides what fits. */
  chosen = new Map();
  elements = new Map();
  items = new Map();
  sought = "";

  /** `notify({ selected, opened, sought })` tells of a selection, or of a wish for more nodes. */
  constructor(host, notify = null) {
    this.notify = notify;
    this.edges = drawn(["g", { class: "edges", "aria-hidden": true }]);
    this.nodes = drawn(["g", { role: "tree", "aria-label": "Decision tree" }]);
    this.headings = drawn(["g", { "aria-hidden": true }]);
    this.canvas = drawn(["svg", { class: "canvas", role: "none" }]);
    this.canvas.append(this.edges, this.nodes, this.headings);
    this.viewport = Object.assign(element("div", "viewport", this.canvas), { tabIndex: -1 });
    this.legend = drawn(["svg", { class: "legend", role: "img" }]);
    this.key = element("div", "key");
    this.caption = element("div", "caption");
    this.header = element("div", "header", this.legend, this.toolbar(), this.key);
    this.frame = element("div", "tree-view", this.header, this.viewport, this.caption);
    host.append(this.frame);
    this.listen();
  }

  toolbar() {
    const setting = (name) => (value) => Object.assign(this, { [name]: value || undefined }).draw(this.selected);
    this.showsMenu = menu("What nodes show", setting("shows"));
    this.layoutMenu = menu("Layout", setting("layout"));
    this.searchMenu = Object.assign(menu("Find a column", (name) => this.seek(name)), { className: "large-only" });
    this.count = Object.assign(element("span"), { role: "status" });
    const step = (label, by) => iconButton(label, () => this.showFound(this.foundAt + by));
    this.matches = element("div", "matches", step("Previous match", -1), this.count, step("Next match", 1));
    const fullScreen = () => (this.isFullScreen ? document.exitFullscreen() : this.frame.requestFullscreen());
    return element(
      "div",
      "toolbar",
      this.searchMenu,
      this.matches,
      this.showsMenu,
      this.layoutMenu,
      iconButton("Expand one more level", () => this.expand(), "large-only"),
      iconButton("Collapse the lowest level", () => this.collapse(), "large-only"),
      document.fullscreenEnabled && iconButton("Full screen", fullScreen),
    );
  }

  listen() {
    this.nodes.onclick = (event) => this.click(event);
    this.nodes.onkeydown = (event) => this.press(event);
    this.nodes.onpointerover = this.nodes.onpointerleave = ({ target }) => this.mark("pointed", target.closest(".node")?.dataset.id);
    this.viewport.onscroll = () => this.slide();
    // A window that changes only in height resizes the page's root, and not the frame.
    const observer = new ResizeObserver(() => requestAnimationFrame(() => {
      if (!this.frame.isConnected) observer.unobserve(document.documentElement);
      else if (this.drawing && JSON.stringify(this.size()) !== this.drawnAt) this.draw(this.selected, false);
    }));
    for (const watched of [this.frame, document.documentElement]) observer.observe(watched);
    document.fonts.ready.then(() => Object.assign(this, { pen: null }).draw(this.selected));
  }

  get isFullScreen() {
    return this.frame.matches(":fullscreen");
  }

  /** The size to aim for. Unless it is given a height, the frame reaches the foot of the window. */
  size() {
    const width = this.frame.clientWidth;
    if (this.isFullScreen) return { width, height: innerHeight };
    if (this.drawing.height) return { width, height: this.drawing.height };
    let top = this.frame.getBoundingClientRect().top;
    for (let at = this.frame; at; at = at.parentElement ?? at.getRootNode().host) top += at.scrollTop;
    const height = Math.round(innerHeight - (top < 0.55 * innerHeight ? top + 10 : 90));
    if (!(Math.abs(height - this.height) < STEADY)) this.height = height;
    return { width, height: this.height };
  }

  /** Show a drawing, keeping what is open and in sight from the last one. */
  show(drawing) {
    const last = this.drawing?.subject === drawing.subject ? this.drawing : null;
    if (!last) Object.assign(this, { chosen: new Map(), sought: "", hasClicked: false });
    const hasArrived = drawing.selected && !this.cards?.has(drawing.selected);
    this.drawing = drawing;
    this.cards = new Map(drawing.cards.map((card) => [card.id, card]));
    this.families = familiesOf(drawing.cards);
    this.isLarge = drawing.cards[0].leaves > FEWEST_ROWS;
    // Only a large tree has the menu that ends a search.
    if (!this.isLarge || !drawing.columns.some(([name]) => name === this.sought)) this.sought = "";
    const newlyLit = drawing.lit !== last?.lit && drawing.lit;
    const newlySelected = (!last || hasArrived || drawing.selected !== this.selected) && drawing.selected;
    this.selected = drawing.selected;
    if (newlySelected) this.openPath(newlySelected);
    if (newlyLit) for (const id of lineage(newlyLit)) if (!this.chosen.get(id)) this.chosen.delete(id);
    // The answer to a search may bring the first match of all. After that, only the user moves on.
    if (this.foundAt === null && this.found().length) this.showFound(0);
    else this.draw(newlyLit || this.selected, Boolean(newlyLit || newlySelected));
  }

  openPath(id) {
    for (const step of lineage(id)) this.chosen.set(step, this.chosen.get(step) || BRANCHES_AT_A_TIME);
  }

  /** Lay the tree out again, keeping the node `anchor` still and, if asked, in sight. */
  draw(anchor, reveal = true) {
    if (!this.drawing || !this.frame.clientWidth) return;
    const { drawing, families, viewport, layout } = this;
    const size = this.size();
    const shows = this.shows in drawing.views ? this.shows : drawing.shows;
    const pen = (this.pen ??= penFor(this.frame));
    this.paintHeader(shows);
    const isWhole = (drawing.cards[0].leaves ?? 1) <= WHOLE;
    const height = Math.max(this.isFullScreen ? 0 : isWhole ? 280 : 360, size.height - this.header.offsetHeight - CAPTION - 2 * MARGIN - 8);
    const room = { width: size.width - 2 * MARGIN - 4 - (isWhole ? 0 : 12), height, tallest: this.isFullScreen ? 0 : HANGING };
    const lit = new Set(lineage(drawing.lit));
    const kept = new Set([...lit, ...lineage(this.selected), ...lineage(anchor)]);
    const ends = isWhole ? WHOLE : Math.max(FEWEST_ROWS, Math.floor(height / (TIGHT + 6)));
    this.opened = new Map([...openLargest(families, ends, lit, isWhole ? WHOLE : BRANCHES_AT_A_TIME), ...this.chosen]);
    const before = this.items.get(anchor)?.element.getBoundingClientRect();
    const most = this.isFullScreen ? 2 : 1.2;
    const tree = (this.tree = arrange(visibleTree(families, this.opened, kept), drawing, { pen, shows, room, layout, most }));
    this.items = new Map(tree.items.map((item) => [item.card.id, item]));
    this.frame.dataset.layout = tree.layout;
    // A tree that is shown whole lengthens the page, and a larger one scrolls in its frame.
    styled(this.frame, { "--stage": isWhole ? "none" : `${height + 2 * MARGIN + 6}px`, "--caption": `${CAPTION}px` });
    const [wide, tall] = [tree.width + 4, tree.height + 4];
    setAttributes(this.canvas, { viewBox: `-2 -2 ${wide} ${tall}`, width: wide * tree.scale, height: tall * tree.scale });
    this.drawnAt = JSON.stringify(size);
    this.paintNodes(lit);
    this.paintCaption();
    const item = this.items.get(anchor);
    const now = before && item?.element.getBoundingClientRect();
    if (now) viewport.scrollBy(now.x - before.x, now.y - before.y);
    if (reveal && item) this.reveal(item);
    this.slide();
  }

  /** Scroll the frame, but not the page, until the start of a node is in sight. */
  reveal({ element }) {
    const [box, view] = [element, this.viewport].map((one) => one.getBoundingClientRect());
    const beyond = (start, size, room, margin) => (start < margin ? start - margin : Math.max(0, start + Math.min(size, room / 2) + MARGIN - room));
    this.viewport.scrollBy(beyond(box.x - view.x, box.width, view.width, MARGIN), beyond(box.y - view.y, box.height, view.height, 50));
  }

  /** As the rows scroll, the headings and the words of tall blocks stay in sight. */
  slide() {
    const passed = Math.max(0, this.viewport.scrollTop - MARGIN) / this.tree.scale;
    const shift = (group, by) => setAttributes(group, { transform: by ? `translate(0 ${tenths(by)})` : null });
    shift(this.headings, passed);
    for (const { element, slack, y } of this.items.values()) {
      if (slack) shift(element.querySelector(".words"), Math.max(0, Math.min(slack, passed - y)));
    }
  }

  paintHeader(shows) {
    const { drawing, sought, pen } = this;
    const columns = drawing.columns.toSorted((a, b) => a[1].localeCompare(b[1]));
    setOptions(this.searchMenu, [["", "Find a column"], ...columns], sought);
    setOptions(this.showsMenu, Object.entries(drawing.views).map(([key, { name }]) => [key, name]), shows);
    setOptions(this.layoutMenu, LAYOUT_NAMES, this.layout ?? "");
    this.frame.classList.toggle("large", this.isLarge);
    this.matches.hidden = !sought;
    const found = this.found();
    if (found.includes(this.selected)) this.foundAt = found.indexOf(this.selected);
    this.count.textContent = sought && `${grouped(Math.min(found.length, this.foundAt + 1))} of ${grouped(found.length)}`;
    this.key.textContent = drawing.key;
    const lines = pen.flow(legendOf(drawing), this.frame.clientWidth - 20);
    fill(this.legend, pen.paragraph(lines, 0, 2));
    const label = legendOf(drawing).map(([text]) => text).filter(Boolean).join(", ");
    setAttributes(this.legend, { width: largest(lines, (line) => line.width) + 2, height: LINE * lines.length + 4, "aria-label": label });
  }

  /** Elements are kept between drawings, so that they keep the focus. */
  paintNodes(lit) {
    const { items, selected } = this;
    for (const [id, stale] of this.elements) {
      if (!items.has(id) && this.elements.delete(id)) stale.remove();
    }
    const stop = [this.nodes.querySelector(":focus")?.dataset.id, selected, "r"].find((id) => items.has(id));
    let next = this.nodes.firstChild;
    for (const [id, item] of items) {
      const { card, children, depth, x, y } = item;
      const node = (item.element = this.elements.get(id) ?? drawn(["g", { role: "treeitem", "data-id": id }]));
      // A card shows its question, and a block its condition.
      const named = this.tree.layout === "down" ? card.asks : card.column;
      const marks = [card.kind, lit.size && !lit.has(id) && "unlit", named === this.sought && "found"];
      this.elements.set(id, node);
      fill(node, [["title", {}, described(card)], ...item.shapes]);
      setAttributes(node, {
        transform: `translate(${tenths(x)} ${tenths(y)})`,
        class: ["node", ...marks].filter(Boolean).join(" "),
        tabindex: id === stop ? 0 : -1,
        "aria-label": described(card),
        "aria-level": depth + 1,
        "aria-selected": id === selected,
        "aria-current": id === this.drawing.lit || null,
        "aria-expanded": card.kind === "split" ? children.length > 0 : null,
      });
      // Moving an element that is already in place would take its focus away.
      if (node === next) next = next.nextSibling;
      else this.nodes.insertBefore(node, next);
    }
    fill(this.edges, this.tree.edges);
    fill(this.headings, this.tree.headings);
    this.mark("lit", this.drawing.lit);
  }

  /** Give a class to the nodes and edges on the way to one node, and to no others. */
  mark(name, id) {
    const way = new Set(lineage(id));
    for (const part of [...this.nodes.children, ...this.edges.children]) part.classList.toggle(name, way.has(part.dataset.id ?? part.dataset.to));
  }

  /** The root is selected until the user chooses a node. Till then, a lit or the highest leaf has more to tell. */
  paintCaption() {
    const { drawing, selected } = this;
    const ends = this.tree.items.filter((item) => !item.children.length);
    const [highest] = ends.map(({ card }) => card).filter((card) => "rate" in card).sort((a, b) => b.rate - a.rate);
    const chosen = ((selected !== "r" || this.hasClicked) && selected) || drawing.lit;
    // Where impurity is taught, the page is about the root's own split.
    const leads = !chosen && ends.length > 1 && drawing.shows !== "impurity" && highest;
    const id = chosen || leads?.id || selected;
    const isPartial = ends.some(({ card }) => card.kind !== "leaf" || !card.figures);
    const data = this.cards.get(id)?.kind === "split" && drawing.distributions[id];
    const told = captionOf(id, this.cards, leads && element("strong", "", `Highest ${drawing.measure}${isPartial ? " shown" : ""}: `), data?.tested);
    if (!this.notify && this.cards.get(id)?.kind === "split" && !this.families.has(id)) told.append("The tree is too large for this copy to hold what lies below here.");
    const width = this.frame.clientWidth;
    this.caption.replaceChildren(told, data ? distributionOf(data, this.pen, width < NARROW ? width - 22 : Math.min(440, 0.42 * width)) : "");
    this.mark("way", id);
    this.items.get(id)?.element.classList.add("current");
  }

  /** The ids of the splits on the column that is sought, largest first. */
  found() {
    if (!this.sought) return [];
    if (this.drawing.sought === this.sought) return this.drawing.found;
    return this.drawing.cards.filter((card) => card.asks === this.sought).sort(largestFirst).map(({ id }) => id);
  }

  seek(name) {
    Object.assign(this, { sought: name, unsought: new Map(this.sought ? this.unsought : this.chosen) }).showFound(0);
  }

  /** Go to a match and select it, so that the page's buttons act on the node in sight. */
  showFound(at) {
    const found = this.found();
    this.foundAt = found.length ? (at + found.length) % found.length : null;
    const id = found[this.foundAt];
    if (id) {
      // The way to the last match closes again, so that hundreds of steps leave the tree small.
      Object.assign(this, { selected: id, hasClicked: true, chosen: new Map(this.unsought) }).openPath(id);
    }
    this.draw(this.selected);
    if (this.sought) this.tell(id ?? null);
  }

  /** Show so many branches of each of these cards, and ask for any that have not been sent. */
  setOpen(cards, branches, anchor = cards[0].id) {
    for (const { id } of cards) this.chosen.set(id, branches);
    this.draw(anchor);
    const sent = ({ id }) => this.families.get(id)?.length ?? 0;
    if (cards.some((card) => sent(card) < Math.min(branches, card.branches))) this.tell(null);
  }

  tell(selected) {
    const open = [...this.opened].filter(([id, branches]) => branches && this.items.has(id));
    this.notify?.({ selected, opened: Object.fromEntries(open), sought: this.sought || null });
  }

  toggle({ card, children }) {
    if (card.kind === "split") this.setOpen([card], children.length ? 0 : BRANCHES_AT_A_TIME);
  }

  expand() {
    const room = Math.max(0, Math.floor((MOST_VISIBLE - this.items.size) / 2));
    const cards = this.tree.items.filter(isFolded).map((item) => item.card).sort(largestFirst).slice(0, room);
    if (cards.length) this.setOpen(cards, BRANCHES_AT_A_TIME, this.selected);
  }

  collapse() {
    const open = this.tree.items.filter((item) => item.children.length);
    const lowest = largest(open, (item) => item.depth);
    const cards = open.filter((item) => item.depth === lowest).map((item) => item.card);
    if (cards.length) this.setOpen(cards, 0, this.selected);
  }

  activate({ card }) {
    if (card.kind === "more") {
      const parent = this.cards.get(parentId(card.id));
      const shown = this.opened.get(parent.id);
      this.setOpen([parent], shown + BRANCHES_AT_A_TIME, `${parent.id}.${shown - 1}`);
      return this.focus(this.items.get(`${parent.id}.${shown - 1}`));
    }
    Object.assign(this, { selected: card.id, hasClicked: true }).openPath(card.id);
    this.draw(card.id, false);
    this.tell(card.id);
  }

  focus(item) {
    if (!item) return;
    for (const { element } of this.items.values()) element.tabIndex = element === item.element ? 0 : -1;
    item.element.focus({ preventScroll: true });
    this.reveal(item);
    (item.element.querySelector(".words") ?? item.element).scrollIntoView({ block: "nearest" });
  }

  click({ target }) {
    const item = this.items.get(target.closest(".node")?.dataset.id);
    if (!item) return;
    if (target.closest(".toggle") && (this.notify || this.families.has(item.card.id))) this.toggle(item);
    else this.activate(item);
  }

  /** Moving the focus selects nothing, as a selection reruns the page. */
  press(event) {
    const item = this.items.get(event.target.dataset.id);
    const all = this.tree.items;
    const step = (among, by) => () => this.focus(among[among.indexOf(item) + by]);
    const out = () => this.focus(this.items.get(parentId(item.card.id)));
    const into = () => (item.children.length ? this.focus(item.children[0]) : this.toggle(item));
    const level = all.filter((other) => other.depth === item.depth);
    // Arrows follow the picture. In rows, a leaf leads to the next row, and a split to the next of its level.
    const column = item.children.length ? level : all.filter((other) => !other.children.length);
    const keys = {
      down: { ArrowUp: out, ArrowDown: into, ArrowLeft: step(level, -1), ArrowRight: step(level, 1) },
      rows: { ArrowUp: step(column, -1), ArrowDown: item.depth ? step(column, 1) : into, ArrowLeft: out, ArrowRight: into },
    }[this.tree.layout];
    Object.assign(keys, { Enter: () => this.activate(item), " ": () => this.toggle(item), Home: () => this.focus(all[0]), End: () => this.focus(all.at(-1)) });
    if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    // A notebook has its own uses for these keys.
    event.stopPropagation();
    keys[event.key]();
  }
}
