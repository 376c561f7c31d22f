// The keyboard. Moving the focus selects nothing, as a selection reruns the page.

function press(view, event) {
  const item = view.items.get(event.target.dataset.id);
  const all = [...view.items.values()];
  const step = (among, by) => () => view.focus(among[among.indexOf(item) + by]);
  const up = () => view.focus(view.items.get(parentId(item.card.id)));
  const down = () => (item.children.length ? view.focus(item.children[0]) : view.toggle(item));
  const level = all.filter((other) => other.depth === item.depth);
  const close = () => (item.card.kind === "split" && item.children.length ? view.toggle(item) : up());
  const keys = {
    Enter: () => view.activate(item),
    " ": () => view.toggle(item),
    Home: () => view.focus(all[0]),
    End: () => view.focus(all.at(-1)),
    // Arrows follow the picture, which in the list is the usual way of a tree widget.
    ...(view.isList
      ? { ArrowUp: step(all, -1), ArrowDown: step(all, 1), ArrowLeft: close, ArrowRight: down }
      : {
          ArrowUp: up,
          ArrowDown: down,
          ArrowLeft: step(level, -1),
          ArrowRight: step(level, 1),
          "+": () => view.zoom(1.25),
          "-": () => view.zoom(0.8),
          0: () => view.fit(),
        }),
  };
  if (event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
}
