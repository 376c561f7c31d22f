// The interactive tree: a diagram or, where the screen is narrow, an indented list.

const READABLE_SCALE = 0.75;
const NARROW = 400;
const MOST_VISIBLE = 400;

class TreeView {
  /** What the user opened or closed: id → number of branches shown. It overrides what fits. */
  chosen = new Map();
  elements = new Map();
  items = new Map();

  /** `notify({ selected, opened })` tells of a selection, or of a wish for nodes not yet sent. */
  constructor(host, notify = () => {}) {
    this.notify = notify;
    this.edges = document.createElementNS(SVG, "svg");
    this.nodes = element("div", "nodes");
    const canvas = element("div", "canvas", this.edges, this.nodes);
    this.viewport = element("div", "viewport", canvas);
    this.camera = new Camera(this.viewport, canvas, () => !this.isList);
    this.legend = element("div", "legend");
    this.caption = element("div", "caption");
    const header = element("div", "header", this.legend, this.toolbar());
    this.frame = element("div", "tree-view", header, this.viewport, this.caption);
    setAttributes(this.edges, { "aria-hidden": true });
    setAttributes(this.nodes, { role: "tree", "aria-label": "Decision tree" });
    this.nodes.onclick = (event) => this.click(event);
    this.nodes.onkeydown = (event) => press(this, event);
    this.nodes.addEventListener("focusin", ({ target }) => {
      if (target.matches(":focus-visible")) this.reveal(this.items.get(target.dataset.id));
    });
    host.append(this.frame);
    new ResizeObserver(() => this.frame.clientWidth !== this.width && this.draw(this.selected, false))
      .observe(this.frame);
  }

  get isList() {
    return this.prefersList ?? this.frame.clientWidth < NARROW;
  }

  toolbar() {
    const button = (text, label, onclick, className = "") =>
      Object.assign(element("button", className, text), { type: "button", title: label, ariaLabel: label, onclick });
    this.modeButton = button("", "", () => {
      this.prefersList = !this.isList;
      this.draw(this.selected, false);
    });
    return element(
      "div",
      "toolbar",
      button("−", "Zoom out", () => this.zoom(0.8), "diagram-only"),
      button("+", "Zoom in (or Ctrl and the wheel)", () => this.zoom(1.25), "diagram-only"),
      button("Fit", "Fit the open nodes in view", () => this.fit(), "diagram-only"),
      button("Expand", "Expand one more level", () => this.expand()),
      button("Collapse", "Collapse the lowest level", () => this.collapse()),
      this.modeButton,
    );
  }

  /** Show a drawing, keeping what is open and in sight from the last one. */
  show(drawing) {
    const last = this.drawing?.subject === drawing.subject ? this.drawing : null;
    if (!last) {
      this.chosen.clear();
      this.camera.moved = false;
    }
    this.drawing = drawing;
    this.cards = new Map(drawing.cards.map((card) => [card.id, card]));
    this.families = Map.groupBy(drawing.cards, (card) => parentId(card.id));
    this.legend.replaceChildren(...legendContents(drawing));
    const newlyLit = drawing.lit !== last?.lit && drawing.lit;
    const newlySelected = (!last || drawing.selected !== this.selected) && drawing.selected;
    this.selected = drawing.selected;
    if (newlySelected) this.openPath(newlySelected);
    if (newlyLit) for (const id of lineage(newlyLit)) if (!this.chosen.get(id)) this.chosen.delete(id);
    this.draw(newlyLit || this.selected, Boolean(last));
  }

  openPath(id) {
    for (const step of lineage(id)) this.chosen.set(step, this.chosen.get(step) || BRANCHES_AT_A_TIME);
  }

  /** Lay the tree out again, keeping the node `anchor` still and in sight. */
  draw(anchor, smoothly = true) {
    this.width = this.frame.clientWidth;
    if (!this.drawing || !this.width) return;
    const { isList, drawing, families } = this;
    this.frame.classList.toggle("list", isList);
    this.modeButton.textContent = isList ? "Diagram" : "List";
    this.modeButton.title = this.modeButton.ariaLabel = `Show as a ${isList ? "diagram" : "list"}`;
    styled(this.frame, { "--height": `${drawing.height}px` });
    const { width, height } = this.camera.room;
    this.lit = new Set(lineage(drawing.lit));
    const fitting = openWhatFits(families, drawing.cards[0], this.lit, (root) =>
      isList
        ? flatten(root).length <= 11
        : fitsWithin(root, width / READABLE_SCALE, height / READABLE_SCALE),
    );
    this.opened = new Map([...fitting, ...this.chosen]);
    const kept = new Set([...this.lit, ...lineage(this.selected)]);
    const root = visibleTree(families, drawing.cards[0], this.opened, kept);
    const before = this.items.get(anchor);
    this.items = new Map(flatten(root).map((item) => [item.card.id, item]));
    paintNodes(this);
    paintCaption(this);
    if (isList) return this.reveal(this.items.get(anchor));
    for (const item of this.items.values()) item.height = item.element.offsetHeight;
    place(root);
    for (const { element, x, y } of this.items.values()) styled(element, { translate: `calc(${x}px - 50%) ${y}px` });
    paintEdges(this);
    this.follow(this.items.get(anchor) ?? root, smoothly && before);
    this.camera.paint(smoothly);
  }

  follow(item, before) {
    const { camera } = this;
    const items = [...this.items.values()];
    // Cut branches are not counted when nodes are opened, so they must not push leaves out of sight.
    const standing = boxAround(items.filter(({ card }) => card.kind !== "cut"));
    if (!camera.moved && camera.scaleFor(standing) >= READABLE_SCALE * 0.95) return camera.frame(boxAround(items));
    // What cannot be seen whole may as well be easy to read.
    const scale = camera.moved ? camera.scale : READABLE_SCALE * 1.2;
    if (before?.x !== undefined) {
      camera.x += before.x * camera.scale - item.x * scale;
      camera.y += before.y * camera.scale - item.y * scale;
      camera.scale = scale;
    } else if (!camera.moved) {
      camera.frame({ left: item.x, right: item.x, top: 0 }, scale);
    }
    camera.reveal(boxAround([item, ...item.children]));
    camera.reveal(boxAround([item]));
  }

  reveal(item) {
    if (!item) return;
    if (this.isList) {
      // Not scrollIntoView, which would move the page too.
      const [{ offsetTop, offsetHeight }, view] = [item.element, this.viewport];
      view.scrollTop = Math.min(offsetTop, Math.max(view.scrollTop, offsetTop + offsetHeight + 8 - view.clientHeight));
    } else {
      this.camera.reveal(boxAround([item]));
      this.camera.paint();
    }
  }

  zoom(factor) {
    this.camera.zoom(factor);
    this.camera.paint();
  }

  fit() {
    this.camera.frame(boxAround([...this.items.values()]));
    this.camera.paint();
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
    this.notify({ selected, opened: Object.fromEntries(open) });
  }

  toggle({ card, children }) {
    if (card.kind === "split") this.setOpen([card], children.length ? 0 : BRANCHES_AT_A_TIME);
  }

  expand() {
    const closed = [...this.items.values()].filter((item) => item.card.kind === "split" && !item.children.length);
    const room = Math.floor((MOST_VISIBLE - this.items.size) / 2);
    const cards = closed.map((item) => item.card).slice(0, Math.max(0, room));
    if (cards.length) this.setOpen(cards, BRANCHES_AT_A_TIME, this.selected);
  }

  collapse() {
    const open = [...this.items.values()].filter((item) => item.card.kind === "split" && item.children.length);
    const lowest = Math.max(...open.map((item) => item.depth));
    const cards = open.filter((item) => item.depth === lowest).map((item) => item.card);
    if (cards.length) this.setOpen(cards, 0, this.selected);
  }

  activate({ card }) {
    const parent = this.cards.get(parentId(card.id));
    if (card.kind === "more") {
      const shown = this.opened.get(parent.id);
      this.setOpen([parent], shown + BRANCHES_AT_A_TIME, `${parent.id}.${shown - 1}`);
      return this.focus(this.items.get(`${parent.id}.${shown - 1}`));
    }
    this.selected = (card.kind === "cut" ? parent : card).id;
    this.openPath(this.selected);
    this.draw(this.selected);
    this.tell(this.selected);
  }

  focus(item) {
    if (!item) return;
    for (const { element } of this.items.values()) element.tabIndex = element === item.element ? 0 : -1;
    item.element.focus({ preventScroll: !this.isList });
  }

  click({ target }) {
    const item = this.items.get(target.closest(".node")?.dataset.id);
    if (!item || (this.camera.dragged && !this.isList)) return;
    if (target.matches(".toggle")) this.toggle(item);
    else this.activate(item);
  }
}
