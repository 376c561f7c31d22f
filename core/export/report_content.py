"""What the report and the workbook tell of a fitted tree."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from ..analysis.disclosure import Disclosure
from ..analysis.fitted_tree import FittedTree
from ..data.examples import EXAMPLES
from ..present import report
from ..present.record import method, record_of
from ..present.splits.edits import edits_made


@dataclass(frozen=True, eq=False)
class ReportContent:
    fitted: FittedTree

    @cached_property
    def shown(self) -> Disclosure:
        """The figures that are not withheld. The other properties tell no more than these."""
        fitted = self.fitted
        return Disclosure.of(
            fitted.segments, fitted.evidence, fitted.settings.sharing.smallest_group
        )

    @property
    def summary(self) -> report.Summary:
        summary, sample = report.summary(self.shown), self.fitted.data.sample
        return summary._replace(about=f"{summary.about} {sample.note}") if sample else summary

    @property
    def preparation(self) -> list[str]:
        fitted = self.fitted
        notes = [*fitted.evidence.notes, *method(self.shown.model, fitted.settings)]
        example = EXAMPLES.get(fitted.data.example or "")
        if example and example.credit:
            notes.append(f"Source: {example.credit}")
        return notes

    @property
    def record(self) -> list[tuple[str, str | date]]:
        data = self.fitted.data
        files = " and ".join(data.file_names)
        return record_of(self.shown, self.fitted.settings, files, data.digest)

    @property
    def edits(self) -> list[tuple[str, str]]:
        return edits_made(self.shown.model, self.fitted.settings.edits)
