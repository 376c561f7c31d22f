"""The tree drawing. Python words each node, and one script lays the nodes out.

The scripts in `_LAYOUT` turn the words into shapes, and need no browser, so the still pictures
run them too. The other scripts put those shapes on a page and make them move.
"""

from pathlib import Path

_FOLDER = Path(__file__).parent
_LAYOUT = ("folding.js", "shapes.js", "down.js", "rows.js", "layout.js")


def script() -> str:
    """The source of a JavaScript module that defines `TreeView`."""
    return _read(*_LAYOUT, "elements.js", "view.js")


def still_script() -> str:
    """The source of a script that defines `still`."""
    return _read(*_LAYOUT, "still.js")


def stylesheet() -> str:
    return _read("view.css")


def _read(*names: str) -> str:
    return "\n".join((_FOLDER / name).read_text(encoding="utf-8") for name in names)
