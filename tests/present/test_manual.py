"""The README and the manual point only at pages, headings, pictures and options that exist."""

import re
from pathlib import Path

import click
import pytest

from core import cli
from core.present import manual

ROOT = manual.FOLDER.parent
MANUAL = sorted(manual.FOLDER.rglob("*.md"))
PAGES = [ROOT / "README.md", *MANUAL]
CODE = re.compile(r"```.*?```|`[^`]*`", re.DOTALL)
# These take options of their own.
OTHER_PROGRAMS = re.compile(r"\b(docker|pip|pytest|nginx)\b|-m benchmarks")


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def text(page):
    return page.read_text(encoding="utf-8")


def links(page):
    """Each relative link and picture, as a path and an anchor."""
    for address in re.findall(r"\]\(([^)\s]+)\)", CODE.sub("", text(page))):
        if "://" not in address:
            name, _, anchor = address.partition("#")
            yield (page.parent / name).resolve() if name else page, anchor


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)$", re.sub(r"(?s)```.*?```", "", text(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def options():
    context = click.Context(cli.main)
    commands = [cli.main.get_command(context, name) for name in cli.COMMANDS]
    parameters = [parameter for command in commands for parameter in command.get_params(context)]
    return {name for given in parameters for name in (*given.opts, *given.secondary_opts)}


@each(PAGES)
def test_links_anchors_and_pictures_resolve(page):
    broken = [
        (path, anchor)
        for path, anchor in links(page)
        if not path.is_file() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_every_page_and_picture_is_linked_from_another():
    linked = {path for page in PAGES for path, _ in links(page) if path != page}
    assert not {*MANUAL, *manual.FOLDER.rglob("*.png")} - linked


@each(MANUAL)
def test_the_dashboard_can_follow_every_link_and_show_every_picture(page):
    topic = page.relative_to(manual.FOLDER).with_suffix("").as_posix()
    parts = manual.parts(topic)
    prose = CODE.sub("", "".join(part for part in parts if isinstance(part, str)))
    addresses = {address for address in re.findall(r"\]\(([^)#]+)", prose) if "://" not in address}
    assert addresses <= {f"?topic={name}" for name in manual.topics()}
    assert all(Path(part[0]).is_file() for part in parts if not isinstance(part, str))


@each([*PAGES, ROOT / "CHANGELOG.md"])
def test_every_option_that_is_named_exists(page):
    lines = [line for code in CODE.findall(text(page)) for line in code.splitlines()]
    ours = " ".join(line for line in lines if not OTHER_PROGRAMS.search(line))
    assert not set(re.findall(r"(?<![\w-])--[a-zA-Z][\w-]*", ours)) - options()
