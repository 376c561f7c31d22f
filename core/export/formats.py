"""Every format that a tree is handed over in, for the Share page and the command line."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ..data.examples import EXAMPLES
from ..present.drawing.cards import Cards
from ..present.drawing.picture import to_svg
from ..settings import Settings
from ..tree.model import TreeModel
from .dot import to_dot
from .images import to_image
from .python import to_python
from .report.evidence import Evidence
from .report.page import to_html
from .report.privacy import SMALLEST_GROUP
from .rules import rules_csv, rules_text
from .sql import to_sql


@dataclass(frozen=True, eq=False)
class Handover:
    """A tree, with the choices and the evidence that some formats need."""

    model: TreeModel
    settings: Settings
    evidence: Evidence
    example: str | None = None
    dialect: str = "sqlite"
    least: int = SMALLEST_GROUP


@dataclass(frozen=True)
class Format:
    suffix: str
    mime: str
    write: Callable[[Handover], str | bytes]

    def content(self, handover: Handover) -> bytes:
        written = self.write(handover)
        return written if isinstance(written, bytes) else written.encode()


def _report(given: Handover) -> str:
    credit = EXAMPLES[given.example].credit if given.example in EXAMPLES else ""
    return to_html(given.model, given.settings, given.evidence, least=given.least, credit=credit)


def _svg(given: Handover) -> str:
    chosen = given.settings.sharing
    return to_svg(Cards(given.model), chosen.shows, slide=chosen.slide)


def _image(given: Handover, kind: Literal["png", "pdf"]) -> bytes:
    chosen = given.settings.sharing
    return to_image(Cards(given.model), kind, chosen.shows, slide=chosen.slide)


FORMATS = {
    "html": Format(".html", "text/html", _report),
    "rules": Format(".txt", "text/plain", lambda given: rules_text(given.model)),
    "csv": Format(".csv", "text/csv", lambda given: rules_csv(given.model)),
    "sql": Format(".sql", "application/sql", lambda given: to_sql(given.model, given.dialect)),
    "python": Format(".py", "text/x-python", lambda given: to_python(given.model)),
    "dot": Format(".dot", "text/vnd.graphviz", lambda given: to_dot(given.model)),
    "svg": Format(".svg", "image/svg+xml", _svg),
    "png": Format(".png", "image/png", lambda given: _image(given, "png")),
    "pdf": Format(".pdf", "application/pdf", lambda given: _image(given, "pdf")),
}
