// The keyboard. Moving the focus selects nothing, as a selection reruns the page.

function press(view, event) {
  const item = view.items.get(event.target.dataset.id);
  const all = [...view.items.values()];
  const step = (among, by) => () => view.focus(among[among.indexOf(item) + by]);
  const out = () => view.focus(view.items.get(parentId(item.card.id)));
  const into = () => (item.children.length ? view.focus(item.children[0]) : view.toggle(item));
  const close = () => (item.children.length ? view.toggle(item) : out());
  const level = all.filter((other) => other.depth === item.depth);
  const column = item.children.length ? level : all.filter((other) => !other.children.length);
  // Arrows follow the picture, which in the list is the usual way of a tree widget.
  const arrows = {
    down: { ArrowUp: out, ArrowDown: into, ArrowLeft: step(level, -1), ArrowRight: step(level, 1) },
    across: { ArrowUp: step(column, -1), ArrowDown: item.depth ? step(column, 1) : into, ArrowLeft: out, ArrowRight: into },
    list: { ArrowUp: step(all, -1), ArrowDown: step(all, 1), ArrowLeft: close, ArrowRight: into },
  };
  const keys = {
    ...arrows[view.tree.layout],
    Enter: () => view.activate(item),
    " ": () => view.toggle(item),
    Home: () => view.focus(all[0]),
    End: () => view.focus(all.at(-1)),
    "+": () => view.camera.zoom(1.25),
    "-": () => view.camera.zoom(0.8),
    0: () => view.camera.fit(),
  };
  if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
  event.preventDefault();
  // A notebook has its own uses for these keys.
  event.stopPropagation();
  keys[event.key]();
}
