// The interactive tree: what is open, selected and sought, and the elements that show it.

const MOST_VISIBLE = 400;
const MOST_FOUND = 20;
const OVERVIEW = 52;
/** In a narrower window the page goes on below the tree, so the frame is no higher than needed. */
const STACKED = 1000;
/** The room that is kept for the caption. A longer one takes more, but moves no node. */
const CAPTION = 60;
const LAYOUT_NAMES = [["", "Best fit"], ["down", "Top down"], ["across", "Left to right"], ["list", "List"]];

class TreeView {
  /** What the user opened or closed: id → number of branches shown. It overrides what fits. */
  chosen = new Map();
  elements = new Map();
  items = new Map();
  watched = new Set();
  sought = "";

  /** `notify({ selected, opened, sought })` tells of a selection, or of a wish for more nodes. */
  constructor(host, notify = null) {
    this.notify = notify;
    this.edges = drawn(["g", { class: "edges", "aria-hidden": true }]);
    this.nodes = drawn(["g", { role: "tree", "aria-label": "Decision tree" }]);
    const canvas = drawn(["svg", { class: "canvas", role: "none" }]);
    canvas.append(this.edges, this.nodes);
    this.viewport = Object.assign(element("div", "viewport", canvas), { tabIndex: -1 });
    this.camera = new Camera(this.viewport, canvas);
    this.overview = drawn(["svg", { class: "overview", viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true }]);
    this.legend = drawn(["svg", { class: "legend", role: "img", height: 18 }]);
    this.key = element("div", "key");
    this.caption = element("div", "caption");
    this.header = element("div", "header", this.legend, this.toolbar(), this.key);
    this.frame = element("div", "tree-view", this.header, element("div", "stage", this.viewport, this.overview), this.caption);
    host.append(this.frame);
    this.listen();
  }

  toolbar() {
    const setting = (name) => (value) => Object.assign(this, { [name]: value || undefined }).draw(this.selected);
    this.showsMenu = menu("What nodes show", setting("shows"));
    this.layoutMenu = menu("Layout", setting("layout"));
    this.searchMenu = Object.assign(menu("Find a column", (name) => this.seek(name)), { className: "large-only" });
    this.next = Object.assign(element("button", "next"), { type: "button", title: "Go to the next split on this column" });
    this.next.onclick = () => this.showFound(this.foundAt + 1);
    const fullScreen = () => (this.isFullScreen ? document.exitFullscreen() : this.frame.requestFullscreen());
    return element(
      "div",
      "toolbar",
      this.searchMenu,
      this.next,
      this.showsMenu,
      this.layoutMenu,
      iconButton("Expand one more level", () => this.expand(), "large-only"),
      iconButton("Collapse the lowest level", () => this.collapse(), "large-only"),
      iconButton("Zoom out", () => this.camera.zoom(0.8), "zoom"),
      iconButton("Zoom in", () => this.camera.zoom(1.25), "zoom"),
      iconButton("Fit in view", () => this.camera.fit(), "zoom"),
      document.fullscreenEnabled && iconButton("Full screen", fullScreen),
    );
  }

  listen() {
    this.nodes.onclick = (event) => this.click(event);
    this.nodes.onkeydown = (event) => press(this, event);
    this.nodes.onpointerover = this.nodes.onpointerleave = ({ target }) => {
      const way = new Set(lineage(target.closest(".node")?.dataset.id));
      for (const edge of this.edges.children) edge.classList.toggle("pointed", way.has(edge.dataset.to));
    };
    this.frame.addEventListener("focusin", ({ target }) => {
      if (target.matches(".node:focus-visible")) this.camera.reveal(this.items.get(target.dataset.id));
    });
    this.overview.onclick = ({ target }) => target.dataset.goesTo && this.activate({ card: this.cards.get(target.dataset.goesTo) });
    this.viewport.onscroll = () => this.paintOverview();
    this.observer = new ResizeObserver(() => requestAnimationFrame(() => this.resized()));
    this.observer.observe(this.frame);
    document.fonts.ready.then(() => Object.assign(this, { pen: null }).draw(this.selected));
  }

  resized() {
    if (this.frame.isConnected) {
      if (this.drawing && JSON.stringify(this.size()) !== this.drawnAt) this.draw(this.foundId ?? this.selected);
      return;
    }
    // The page outlives the view, and must not keep it alive.
    for (const at of this.watched) if (at !== this.frame && this.watched.delete(at)) this.observer.unobserve(at);
  }

  get isFullScreen() {
    return this.frame.matches(":fullscreen");
  }

  /** The frame's size. Unless it is given a greatest height, it reaches the foot of the window. */
  size() {
    const width = this.frame.clientWidth;
    if (this.isFullScreen) return { width, height: innerHeight };
    if (this.drawing.height) return { width, height: this.drawing.height };
    let top = this.frame.getBoundingClientRect().top;
    for (let at = this.frame; at; at = at.parentElement ?? at.getRootNode().host) {
      top += at.scrollTop;
      // Whatever moves the frame, or resizes the window, resizes one of these.
      if (!this.watched.has(at) && this.watched.add(at)) this.observer.observe(at);
    }
    return { width, height: Math.round(innerHeight - (top < 0.55 * innerHeight ? top + 10 : 90)) };
  }

  /** Show a drawing, keeping what is open and in sight from the last one. */
  show(drawing) {
    const last = this.drawing?.subject === drawing.subject ? this.drawing : null;
    if (!last) Object.assign(this, { chosen: new Map(), sought: "" }).camera.zoomed = 1;
    this.drawing = drawing;
    this.cards = new Map(drawing.cards.map((card) => [card.id, card]));
    this.families = familiesOf(drawing.cards);
    this.isLarge = drawing.cards[0].leaves > WHOLE;
    // Only a large tree has the menu that ends a search.
    if (!this.isLarge || !drawing.columns.some(([name]) => name === this.sought)) this.sought = "";
    const newlyLit = drawing.lit !== last?.lit && drawing.lit;
    const newlySelected = (!last || drawing.selected !== this.selected) && drawing.selected;
    this.selected = drawing.selected;
    if (newlySelected) this.openPath(newlySelected);
    if (newlyLit) for (const id of lineage(newlyLit)) if (!this.chosen.get(id)) this.chosen.delete(id);
    if (newlySelected || !this.sought) this.foundId = null;
    // The answer to a search may bring larger splits than those at hand, or the first of all.
    // Once a match is selected, only the user goes on to another.
    const found = this.found();
    if (this.foundId) this.foundAt = found.findIndex(({ id }) => id === this.foundId);
    if (this.foundId === undefined && found.length) this.showFound(0);
    else this.draw(newlyLit || this.selected, Boolean(newlyLit || newlySelected));
  }

  openPath(id) {
    for (const step of lineage(id)) this.chosen.set(step, this.chosen.get(step) || BRANCHES_AT_A_TIME);
  }

  /** Lay the tree out again, keeping the node `anchor` still and, if asked, in sight. */
  draw(anchor, reveal = true) {
    if (!this.drawing || !this.frame.clientWidth) return;
    const { drawing, families, camera } = this;
    const size = this.size();
    const shows = this.shows in drawing.views ? this.shows : drawing.shows;
    const leaves = drawing.cards[0].leaves ?? 1;
    this.pen ??= penFor(this.frame);
    this.paintHeader(shows);
    const chrome = this.header.offsetHeight + CAPTION + 2 * MARGIN + 8;
    const least = this.isFullScreen ? 0 : Math.max(drawing.height ? 0 : 300, HEADINGS + TIGHT * Math.min(leaves, WHOLE));
    const hasOverview = this.isLarge && size.width > NARROW + OVERVIEW;
    const room = { width: size.width - 2 * MARGIN - 4 - (hasOverview ? OVERVIEW + 10 : 0), height: Math.max(least, size.height - chrome) };
    this.lit = new Set(lineage(drawing.lit));
    const kept = new Set([...this.lit, ...lineage(this.selected), ...lineage(anchor)]);
    this.opened = new Map([...openLargest(families, Math.max(WHOLE, endsThatFit(room.height)), this.lit), ...this.chosen]);
    const before = this.items.has(anchor) && camera.locate(this.items.get(anchor));
    const { pen, layout } = this;
    const most = this.isFullScreen ? 2 : 1.35;
    // Closing a branch must not turn the whole tree round.
    const inRows = this.tree?.layout !== "down" && [...this.chosen.values()].includes(0);
    this.tree = arrange(visibleTree(families, this.opened, kept), drawing, { pen, shows, room, layout, most, inRows });
    this.items = new Map(this.tree.items.map((item) => [item.card.id, item]));
    const shrinks = !this.isFullScreen && (drawing.height || this.tree.layout === "list" || innerWidth < STACKED);
    const used = shrinks ? Math.min(room.height, Math.ceil(this.tree.height * camera.zoomed * this.tree.scale)) : room.height;
    this.frame.className = `tree-view ${this.tree.layout}${this.isLarge ? " large" : ""}${hasOverview ? " mapped" : ""}${shrinks ? " shrunk" : ""}`;
    styled(this.frame, { "--height": `${used + chrome}px`, "--stage": `${used + 2 * MARGIN + 6}px`, "--caption": `${CAPTION}px` });
    this.drawnAt = JSON.stringify(size);
    this.paintNodes();
    // The root is selected until the user chooses a node, and then a lit leaf has more to tell.
    this.paintCaption(this.foundId || (this.selected !== "r" && this.selected) || drawing.lit || this.selected);
    camera.show(this.tree);
    if (before && this.items.has(anchor)) camera.hold(this.items.get(anchor), before);
    if (reveal) camera.reveal(this.items.get(anchor));
    this.paintOverview();
  }

  paintHeader(shows) {
    const { drawing, sought } = this;
    const columns = drawing.columns.map(([name]) => [name, name]).sort(([a], [b]) => a.localeCompare(b));
    setOptions(this.searchMenu, [["", "Find a column"], ...columns], sought);
    setOptions(this.showsMenu, Object.entries(drawing.views).map(([key, { name }]) => [key, name]), shows);
    setOptions(this.layoutMenu, LAYOUT_NAMES, this.layout ?? "");
    this.frame.classList.toggle("large", this.isLarge);
    this.next.hidden = !sought;
    if (sought) this.next.textContent = `${this.foundAt + 1} of ${grouped(drawing.columns.find(([name]) => name === sought)[1])} ›`;
    this.key.textContent = drawing.key;
    // A large tree is folded to fit anyway, so it can spare the legend a line of its own.
    this.legend.style.flexBasis = this.isLarge ? `${Math.ceil(legendOf(drawing, this.pen, this.frame.clientWidth).width) + 10}px` : "";
    fill(this.legend, legendOf(drawing, this.pen, this.legend.clientWidth).shapes);
    setAttributes(this.legend, { "aria-label": [drawing.legend, ...[...drawing.scale, ...drawing.classes].map(([text]) => text)].join(", ") });
  }

  /** Elements are kept between drawings, so that they keep the focus. */
  paintNodes() {
    const { items, lit, selected } = this;
    for (const [id, stale] of this.elements) {
      if (!items.has(id) && this.elements.delete(id)) stale.remove();
    }
    const stop = [this.nodes.querySelector(":focus")?.dataset.id, selected, "r"].find((id) => items.has(id));
    let next = this.nodes.firstChild;
    for (const [id, item] of items) {
      const { card, children, depth, x, y } = item;
      const node = (item.element = this.elements.get(id) ?? drawn(["g", { role: "treeitem", "data-id": id }]));
      // A card shows its question, and a row its condition.
      const named = this.tree.layout === "down" ? card.asks : card.column;
      const marks = [card.kind, lit.has(id) ? "lit" : lit.size && "unlit", named === this.sought && "found"];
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
    const way = new Set(lineage(selected));
    const rank = ({ card }) => (lit.has(card.id) ? 2 : way.has(card.id) ? 1 : 0);
    const edges = this.tree.items.slice(1).sort((a, b) => rank(a) - rank(b));
    fill(this.edges, [...edges.map((item) => ["path", { ...item.edge[1], class: ["", "way", "lit"][rank(item)] }]), ...this.tree.extras]);
  }

  paintCaption(id) {
    const isCutShort = !this.notify && this.cards.get(id)?.kind === "split" && !this.families.has(id);
    this.caption.replaceChildren(...captionOf(id, this.cards), isCutShort ? "The tree is too large for this copy to hold what lies below here." : "");
  }

  paintOverview() {
    if (!this.isLarge) return;
    const distance = this.camera.distances();
    const seen = this.tree.items.filter((item) => !item.children.length && !distance(item).some(Boolean));
    const marked = (card) => card.asks === this.sought || (card.id === this.selected && card.id !== "r");
    fill(this.overview, overviewOf(this.families, new Set(seen.map(({ card }) => card.id)), marked));
  }

  /** The largest splits on the column that is sought. */
  found() {
    return this.drawing.cards.filter((card) => card.asks === this.sought).sort(largestFirst).slice(0, MOST_FOUND);
  }

  seek(name) {
    this.sought = name;
    this.showFound(0);
  }

  /** Go to a match and select it, so that the page's buttons act on the node in sight. */
  showFound(at) {
    const found = this.found();
    this.foundAt = at % found.length || 0;
    this.foundId = found[this.foundAt]?.id;
    if (this.foundId) this.openPath((this.selected = this.foundId));
    this.draw(this.foundId ?? this.selected);
    // In rows, it is the branches that name the column.
    this.camera.reveal(this.items.get(this.foundId)?.children[0]);
    this.camera.reveal(this.items.get(this.foundId));
    if (this.sought) this.tell(this.foundId ?? null);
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
    Object.assign(this, { selected: card.id, foundId: null });
    this.openPath(card.id);
    this.draw(card.id);
    this.tell(card.id);
  }

  focus(item) {
    if (!item) return;
    for (const { element } of this.items.values()) element.tabIndex = element === item.element ? 0 : -1;
    item.element.focus({ preventScroll: true });
    this.camera.reveal(item);
  }

  click({ target }) {
    const item = this.items.get(target.closest(".node")?.dataset.id);
    if (!item || this.camera.dragged) return;
    if (target.closest(".toggle") && (this.notify || this.families.has(item.card.id))) this.toggle(item);
    else this.activate(item);
  }
}
