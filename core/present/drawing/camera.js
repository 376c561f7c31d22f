// Pan and zoom. The viewport scrolls as any other does, so wheel, touch and scroll bars just work.

const MARGIN = 8;

class Camera {
  /** The user's zoom, on top of the layout's own scale. */
  zoomed = 1;
  dragged = false;

  constructor(viewport, canvas) {
    Object.assign(this, { viewport, canvas });
    viewport.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    viewport.addEventListener("pointerdown", (event) => {
      const isOnCanvas = event.target !== viewport || event.offsetX < viewport.clientWidth;
      this.grip = isOnCanvas && event.pointerType === "mouse" && event.button === 0 ? event : null;
      this.dragged = false;
    });
    viewport.addEventListener("pointermove", (event) => event.buttons && this.grip && this.drag(event));
  }

  get scale() {
    return this.zoomed * this.tree.scale;
  }

  show(tree) {
    this.tree = tree;
    const [width, height] = [tree.width + 4, tree.height + 4];
    setAttributes(this.canvas, { viewBox: `-2 -2 ${width} ${height}`, width: width * this.scale, height: height * this.scale });
  }

  wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 120), event);
  }

  drag(event) {
    const [right, down] = [event.clientX - this.grip.clientX, event.clientY - this.grip.clientY];
    if (!this.dragged && Math.hypot(right, down) < 5) return;
    Object.assign(this, { dragged: true, grip: event });
    this.viewport.setPointerCapture(event.pointerId);
    this.viewport.scrollBy(-right, -down);
  }

  /** Zoom about a point of the window, or the middle of the view. */
  zoom(factor, about) {
    const view = this.viewport.getBoundingClientRect();
    const { clientX = view.x + view.width / 2, clientY = view.y + view.height / 2 } = about ?? {};
    const before = this.canvas.getBoundingClientRect();
    const point = { x: (clientX - before.x) / this.scale, y: (clientY - before.y) / this.scale };
    this.zoomed = Math.max(0.05, Math.min(3, this.zoomed * factor));
    this.show(this.tree);
    this.hold(point, { x: clientX, y: clientY });
  }

  /** Undo the user's zoom or, if there is none, zoom out until all that is open is in view. */
  fit() {
    const { clientWidth, clientHeight } = this.viewport;
    const whole = Math.min((clientWidth - 2 * MARGIN) / this.tree.width, (clientHeight - 2 * MARGIN) / this.tree.height);
    this.zoom(this.zoomed === 1 ? Math.min(1, whole / this.scale) : 1 / this.zoomed);
    if (Math.abs(this.zoomed - 1) < 1e-9) this.zoomed = 1;
  }

  /** Where a point of the tree is in the window. */
  locate({ x, y }) {
    const canvas = this.canvas.getBoundingClientRect();
    return { x: canvas.x + x * this.scale, y: canvas.y + y * this.scale };
  }

  /** Scroll until a point of the tree is at a point of the window. */
  hold(point, at) {
    const now = this.locate(point);
    this.viewport.scrollBy(now.x - at.x, now.y - at.y);
  }

  /** For an item, how far to scroll [right, down] to have it in view. Zeros if it is. */
  distances() {
    const { viewport, scale } = this;
    const [origin, view] = [this.locate({ x: 2, y: 2 }), viewport.getBoundingClientRect()];
    const beyond = (start, size, room) => (start < 0 ? start - MARGIN : start + size > room ? Math.min(start, start + size - room + MARGIN) : 0);
    return ({ x, y, width, height }) => [
      beyond(origin.x - view.x + x * scale, width * scale, viewport.clientWidth),
      beyond(origin.y - view.y + y * scale, height * scale, viewport.clientHeight),
    ];
  }

  /** Not scrollIntoView, which would move the page too. */
  reveal(item) {
    if (item) this.viewport.scrollBy(...this.distances()(item));
  }
}
