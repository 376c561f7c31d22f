"""The manual's pages, for reading in the dashboard without a network."""

import posixpath
import re
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parents[2] / "docs"
FIRST = "guide/README"
_LINK = re.compile(r"\]\(([\w./-]+)\.md(#[\w-]+)?\)")
_PICTURE = re.compile(r"^!\[([^\]\n]*)\]\(([\w./-]+)\)$", re.MULTILINE)


@cache
def topics() -> dict[str, str]:
    """Each page's title, by its path without the ending: the guide, then in its order."""
    titles = {
        path.relative_to(FOLDER).with_suffix("").as_posix(): line.removeprefix("# ")
        for path in FOLDER.rglob("*.md")
        for line in path.read_text(encoding="utf-8").splitlines()[:1]
    }
    listed = _LINK.findall((FOLDER / f"{FIRST}.md").read_text(encoding="utf-8"))
    order = [FIRST, *(_topic(FIRST, link) for link, _ in listed), *sorted(titles)]
    return {name: titles[name] for name in order}


def parts(topic: str) -> list[str | tuple[Path, str]]:
    """A page as Markdown, whose links name topics, and pictures with their descriptions."""
    here = posixpath.dirname(topic)

    def linked(found: re.Match[str]) -> str:
        return f"](?topic={_topic(topic, found[1])}{found[2] or ''})"

    text = _LINK.sub(linked, (FOLDER / f"{topic}.md").read_text(encoding="utf-8"))
    first, *rest = _PICTURE.split(text)
    listed: list[str | tuple[Path, str]] = [first]
    for description, name, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        listed += [(FOLDER / here / name, description), after]
    return listed


def _topic(page: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), link))
