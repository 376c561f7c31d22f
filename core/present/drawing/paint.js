// Bringing a view's elements up to date. They are kept between drawings, so that they glide.

const SVG = "http://www.w3.org/2000/svg";

function paintNodes(view) {
  for (const [id, stale] of view.elements) {
    if (!view.items.has(id) && view.elements.delete(id)) stale.remove();
  }
  const stop = [view.nodes.querySelector(":focus")?.dataset.id, view.selected, "r"].find((id) => view.items.has(id));
  let next = view.nodes.firstChild;
  for (const [id, item] of view.items) {
    const { card, children, depth } = item;
    const node = (item.element = view.elements.get(id) ?? element("div"));
    view.elements.set(id, node);
    const contents = JSON.stringify([card, view.drawing.subject]);
    if (node.contents !== contents) {
      node.contents = contents;
      node.replaceChildren(...cardContents(card, view.drawing.classes));
      node.title = [card.condition, sentences(card, view.drawing.classes)].filter(Boolean).join(". ");
    }
    node.className = `node ${card.kind}${view.lit.has(id) ? " lit" : view.lit.size ? " unlit" : ""}`;
    styled(node, { "--width": `${WIDTHS[card.kind]}px`, "--depth": depth, "--flow": card.flow ?? 0 });
    setAttributes(node, {
      role: "treeitem",
      tabindex: id === stop ? 0 : -1,
      "data-id": id,
      "aria-label": node.title,
      "aria-level": depth + 1,
      "aria-selected": id === view.selected,
      "aria-current": id === view.drawing.lit || null,
      "aria-expanded": card.kind === "split" ? children.length > 0 : null,
    });
    const toggle = node.querySelector(".toggle");
    if (toggle) toggle.textContent = children.length ? "−" : `+ ${plural(card.leaves, "leaf", "leaves")}`;
    // Moving an element that is already in place would take its focus away.
    if (node === next) next = next.nextSibling;
    else view.nodes.insertBefore(node, next);
  }
}

function paintEdges(view) {
  const old = new Map([...view.edges.children].map((path) => [path.dataset.to, path]));
  for (const { x, y, height, children } of view.items.values()) {
    for (const child of children) {
      const { id, kind, flow = 0 } = child.card;
      const path = old.get(id) ?? view.edges.appendChild(document.createElementNS(SVG, "path"));
      old.delete(id);
      const [top, bottom] = [y + height - 2, child.y + 16];
      const middle = (top + bottom) / 2;
      setAttributes(path, {
        "data-to": id,
        class: view.lit.has(id) ? "lit" : kind,
        d: `M${x},${top} C${x},${middle} ${child.x},${middle} ${child.x},${bottom} v18`,
        "stroke-width": 1.5 + 18 * flow,
      });
    }
  }
  for (const path of old.values()) path.remove();
}

function paintCaption(view) {
  // The root is selected until the user chooses a node, and then a lit leaf has more to tell.
  const card = view.cards.get((view.selected !== "r" && view.selected) || view.drawing.lit || view.selected);
  if (!card) return view.caption.replaceChildren("Select a box to read it in full.");
  const steps = lineage(card.id).slice(1).map((id) => view.cards.get(id).condition);
  if (steps.length > 6) steps.splice(0, steps.length - 5, `${steps.length - 5} earlier steps`);
  view.caption.replaceChildren(
    element("b", "", steps.join("  ›  ") || "All training rows"),
    element("span", "", sentences(card, view.drawing.classes)),
  );
}
