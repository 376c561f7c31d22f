"""Every format that a tree is handed over in, for the Share page and the command line."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ..analysis.fitted_tree import FittedTree
from ..present.drawing.cards import Cards
from ..present.drawing.picture import to_svg
from .dot import to_dot
from .images import font_notes, to_image
from .pmml import pmml_notes, to_pmml
from .python import to_python
from .report.page import to_html
from .rules import rules_csv, rules_text
from .script import to_script
from .sql import sql_notes, to_sql
from .workbook import to_workbook

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
_WORDS = ("unit", "outcome")
_FOR_REPORTS = ("smallest_group", "title", "currency", *_WORDS)
_FOR_PICTURES = ("shows", "slide", *_WORDS)


@dataclass(frozen=True)
class Format:
    suffix: str
    mime: str
    write: Callable[[FittedTree], str | bytes]
    is_text: bool = True
    choices: tuple[str, ...] = ()
    """The options of `export` that it reads."""
    notes: Callable[[FittedTree], list[str]] = lambda fitted: []
    """What to know before using the file. They hold users' text, so show them literally."""

    def content(self, fitted: FittedTree) -> bytes:
        written = self.write(fitted)
        return written if isinstance(written, bytes) else written.encode()


def _rules(fitted: FittedTree) -> str:
    rules, sample = rules_text(fitted.model), fitted.data.sample
    return f"{sample.note}\n\n{rules}" if sample else rules


def _script(fitted: FittedTree) -> str:
    return to_script(fitted.model, fitted.settings, fitted.evidence.refit, fitted.data.file_names)


def _slides(fitted: FittedTree) -> bytes:
    from .slides.deck import to_slides  # Its library takes a while to import.

    return to_slides(fitted)


def _cards(fitted: FittedTree) -> Cards:
    return Cards(fitted.model, segments=fitted.segments)


def _svg(fitted: FittedTree) -> str:
    chosen = fitted.settings.sharing
    return to_svg(_cards(fitted), chosen.shows, slide=chosen.slide)


def _image(kind: Literal["png", "pdf"], mime: str) -> Format:
    def write(fitted: FittedTree) -> bytes:
        chosen = fitted.settings.sharing
        return to_image(_cards(fitted), kind, chosen.shows, slide=chosen.slide)

    return Format(f".{kind}", mime, write, False, _FOR_PICTURES, lambda f: font_notes(f.model))


FORMATS = {
    "html": Format(".html", "text/html", to_html, choices=_FOR_REPORTS),
    "xlsx": Format(".xlsx", XLSX, to_workbook, False, _FOR_REPORTS),
    "pptx": Format(".pptx", PPTX, _slides, False, _FOR_REPORTS),
    "rules": Format(".txt", "text/plain", _rules, choices=("unit", "currency")),
    "csv": Format(".csv", "text/csv", lambda fitted: rules_csv(fitted.model)),
    "sql": Format(
        ".sql",
        "application/sql",
        lambda f: to_sql(f.model, f.settings.sharing.dialect, f.settings.sharing.reasons),
        choices=("dialect", "reasons"),
        notes=lambda f: sql_notes(f.model, f.settings.sharing.dialect, f.settings.sharing.reasons),
    ),
    "python": Format(
        ".py",
        "text/x-python",
        lambda fitted: to_python(fitted.model, fitted.settings.sharing.reasons),
        choices=("reasons",),
    ),
    "pmml": Format(
        ".pmml",
        "application/xml",
        lambda fitted: to_pmml(fitted.model),
        notes=lambda fitted: pmml_notes(fitted.model),
    ),
    "sklearn": Format(".py", "text/x-python", _script),
    "dot": Format(".dot", "text/vnd.graphviz", lambda fitted: to_dot(fitted.model), choices=_WORDS),
    "svg": Format(".svg", "image/svg+xml", _svg, choices=_FOR_PICTURES),
    "png": _image("png", "image/png"),
    "pdf": _image("pdf", "application/pdf"),
}
"""Of those with one suffix, the first is the one that a file's name suggests."""
