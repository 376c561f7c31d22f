"""What the report, the workbook and the slides tell of a fitted tree."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from ..analysis.disclosure import Disclosure
from ..analysis.fitted_tree import FittedTree
from ..data.examples import EXAMPLES
from ..objective.chart import Chart
from ..present import front_page, report, report_charts, validation
from ..present.drawing.cards import Cards
from ..present.record import method, record_of
from ..present.tables import Table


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
    def title(self) -> str:
        return report.title(self.shown.model, self.fitted.settings)

    @property
    def notes(self) -> str:
        """The author's own."""
        return self.fitted.settings.notes.strip()

    @cached_property
    def summary(self) -> report.Summary:
        summary, sample = report.summary(self.shown), self.fitted.data.sample
        return summary._replace(about=f"{summary.about} {sample.note}") if sample else summary

    @property
    def findings(self) -> list[front_page.Finding]:
        return front_page.findings(self.shown)

    @property
    def verdict(self) -> front_page.Finding | None:
        return front_page.verdict(self.shown)

    @cached_property
    def cards(self) -> Cards:
        shown = self.shown
        return Cards(
            shown.model,
            withheld=shown.hidden_nodes,
            impurities=False,
            segments=shown.segments,
            fewest=shown.least,
        )

    @property
    def charts(self) -> list[Chart]:
        """The gains, and the objective's own charts of the segments."""
        gains = report_charts.gains_chart(self.shown)
        return [*([gains] if gains else []), *report_charts.own_charts(self.shown)]

    @property
    def appendix(self) -> list[Table]:
        """What a reviewer of the model signs."""
        shown, fitted = self.shown, self.fitted
        return [
            validation.scores_table(shown),
            validation.calibration_table(shown, shown.side),
            validation.decile_table(shown, shown.side),
            validation.monotone_table(shown, fitted.model, fitted.settings),
            validation.edits_table(shown.model, fitted.settings),
        ]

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
