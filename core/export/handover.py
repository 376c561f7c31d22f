"""A tree with all that any format tells of it."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from ..analysis.disclosure import Disclosure
from ..analysis.evidence import Evidence
from ..analysis.segments import Segments
from ..data.examples import EXAMPLES
from ..present import report
from ..present.record import method, record_of
from ..present.splits.edits import edits_made
from ..settings import Settings
from ..tree.model import TreeModel


@dataclass(frozen=True, eq=False)
class Handover:
    segments: Segments
    settings: Settings
    evidence: Evidence
    files: list[str]
    """The names of the table and of any file of test rows."""
    digest: str
    example: str | None = None
    sampling: str = ""
    """What to say if the rows were a sample of a larger table."""

    @property
    def model(self) -> TreeModel:
        return self.segments.model

    @cached_property
    def shown(self) -> Disclosure:
        """What the report and the workbook may tell. The rest of this class keeps to it."""
        return Disclosure.of(self.segments, self.evidence, self.settings.sharing.smallest_group)

    @property
    def summary(self) -> report.Summary:
        found = report.summary(self.shown)
        return found._replace(about=f"{found.about} {self.sampling}".strip())

    @property
    def preparation(self) -> list[str]:
        credit = EXAMPLES[self.example].credit if self.example in EXAMPLES else ""
        notes = [*self.evidence.notes, *method(self.shown.model, self.settings)]
        return notes + [f"Source: {credit}"] * bool(credit)

    @property
    def record(self) -> list[tuple[str, str | date]]:
        return record_of(self.shown, self.settings, " and ".join(self.files), self.digest)

    @property
    def edits(self) -> list[tuple[str, str]]:
        return edits_made(self.shown.model, self.settings.edits)
