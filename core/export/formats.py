"""Every format that a tree is handed over in, for the Share page and the command line."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ..present.drawing.cards import Cards
from ..present.drawing.picture import to_svg
from .dot import to_dot
from .handover import Handover
from .images import to_image
from .python import to_python
from .report.page import to_html
from .rules import rules_csv, rules_text
from .script import to_script
from .sql import to_sql
from .workbook import to_workbook

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@dataclass(frozen=True)
class Format:
    suffix: str
    mime: str
    write: Callable[[Handover], str | bytes]
    is_text: bool = True

    def content(self, handover: Handover) -> bytes:
        written = self.write(handover)
        return written if isinstance(written, bytes) else written.encode()


def _rules(given: Handover) -> str:
    return "\n\n".join(filter(None, [given.sampling, rules_text(given.model)]))


def _script(given: Handover) -> str:
    return to_script(given.model, given.settings, given.evidence.refit, given.files)


def _svg(given: Handover) -> str:
    chosen = given.settings.sharing
    return to_svg(Cards(given.model), chosen.shows, slide=chosen.slide)


def _image(given: Handover, kind: Literal["png", "pdf"]) -> bytes:
    chosen = given.settings.sharing
    return to_image(Cards(given.model), kind, chosen.shows, slide=chosen.slide)


FORMATS = {
    "html": Format(".html", "text/html", to_html),
    "xlsx": Format(".xlsx", XLSX, to_workbook, False),
    "rules": Format(".txt", "text/plain", _rules),
    "csv": Format(".csv", "text/csv", lambda given: rules_csv(given.model)),
    "sql": Format(
        ".sql", "application/sql", lambda given: to_sql(given.model, given.settings.sharing.dialect)
    ),
    "python": Format(".py", "text/x-python", lambda given: to_python(given.model)),
    "sklearn": Format(".py", "text/x-python", _script),
    "dot": Format(".dot", "text/vnd.graphviz", lambda given: to_dot(given.model)),
    "svg": Format(".svg", "image/svg+xml", _svg),
    "png": Format(".png", "image/png", lambda given: _image(given, "png"), False),
    "pdf": Format(".pdf", "application/pdf", lambda given: _image(given, "pdf"), False),
}
"""Of those with one suffix, the first is the one that a file's name suggests."""
