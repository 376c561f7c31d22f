// Pan and zoom. A plain wheel and an upward swipe are left to the page, so it still scrolls.

const MARGIN = 16;

class Camera {
  x = 0;
  y = 0;
  scale = 1;
  /** Whether the user has moved the view, which is then theirs until they ask to fit it. */
  moved = false;
  dragged = false;
  pointers = new Map();

  constructor(viewport, canvas, enabled) {
    Object.assign(this, { viewport, canvas });
    const on = (type, handler) =>
      viewport.addEventListener(type, (event) => enabled() && handler(event), { passive: false });
    on("wheel", (event) => this.wheel(event));
    on("pointerdown", (event) => {
      if (event.isPrimary) this.pointers.clear();
      if (event.button === 0) this.pointers.set(event.pointerId, this.point(event));
      this.dragged = false;
    });
    on("pointermove", (event) => this.drag(event));
    on("touchmove", (event) => event.touches.length > 1 && event.cancelable && event.preventDefault());
    for (const type of ["pointerup", "pointercancel", "pointerleave"]) {
      on(type, (event) => this.pointers.delete(event.pointerId));
    }
  }

  get room() {
    const { clientWidth, clientHeight } = this.viewport;
    return { width: clientWidth - 2 * MARGIN, height: clientHeight - 2 * MARGIN };
  }

  point({ clientX, clientY }) {
    const { left, top } = this.viewport.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  wheel(event) {
    if (event.ctrlKey || event.metaKey) {
      this.zoom(Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 120), this.point(event));
    } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.pan(-event.deltaX, 0);
    } else {
      return;
    }
    event.preventDefault();
    this.paint(false);
  }

  drag(event) {
    const from = this.pointers.get(event.pointerId);
    const to = this.point(event);
    const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
    if (!from || (!this.dragged && distance(from, to) < 5)) return;
    if (event.pointerType === "touch" && this.pointers.size === 1 && !this.dragged) {
      if (Math.abs(to.y - from.y) > Math.abs(to.x - from.x)) return;
    }
    this.dragged = true;
    this.viewport.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, to);
    const other = [...this.pointers.values()].find((point) => point !== to);
    if (other) this.zoom(distance(to, other) / (distance(from, other) || 1), other);
    this.pan((to.x - from.x) / this.pointers.size, (to.y - from.y) / this.pointers.size);
    this.paint(false);
  }

  pan(right, down) {
    Object.assign(this, { x: this.x + right, y: this.y + down, moved: true });
  }

  zoom(factor, about = { x: this.viewport.clientWidth / 2, y: this.viewport.clientHeight / 2 }) {
    const change = Math.max(Math.min(0.1, this.scale), Math.min(2.5, this.scale * factor)) / this.scale;
    this.scale *= change;
    this.pan((about.x - this.x) * (1 - change), (about.y - this.y) * (1 - change));
  }

  scaleFor(box) {
    const { width, height } = this.room;
    return Math.min(1, width / (box.right - box.left), height / (box.bottom - box.top));
  }

  /** Show a box from its top, centred, at the given scale. */
  frame(box, scale = this.scaleFor(box)) {
    const x = this.viewport.clientWidth / 2 - (scale * (box.left + box.right)) / 2;
    Object.assign(this, { x, y: MARGIN - scale * box.top, scale, moved: false });
  }

  /** Move as little as brings a box into sight. */
  reveal(box) {
    const { width, height } = this.room;
    const within = (now, low, high, room) =>
      Math.max(MARGIN - this.scale * low, Math.min(now, MARGIN + room - this.scale * high));
    this.x = within(this.x, box.left, box.right, width);
    this.y = within(this.y, box.top, box.bottom, height);
  }

  paint(smoothly = true) {
    this.canvas.classList.toggle("smooth", smoothly);
    // Not through a CSS variable, which would have every card restyled.
    styled(this.canvas, { transform: `translate(${this.x}px, ${this.y}px) scale(${this.scale})` });
  }
}
