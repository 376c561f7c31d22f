"""The tree drawing: Python words each node, and one script places and paints them."""

from pathlib import Path

_FOLDER = Path(__file__).parent


def script() -> str:
    """The source of a JavaScript module that defines `TreeView`."""
    parts = ("elements.js", "layout.js", "camera.js", "paint.js", "keys.js", "view.js")
    return "\n".join((_FOLDER / name).read_text(encoding="utf-8") for name in parts)


def stylesheet() -> str:
    return (_FOLDER / "view.css").read_text(encoding="utf-8")
