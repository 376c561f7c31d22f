"""`treelens inspect`: how a table was read, and the findings of the Inspect page."""

import json
from dataclasses import asdict
from typing import Any

import click
import pandas as pd

from ..errors import UserError
from ..prepare.preparation import Preparation
from ..prepare.roles import assign_roles
from ..present.inspection.bins import bins_as_json
from ..present.inspection.sentences import baseline, column_list
from ..study import inspection
from ..study.study import Study
from ..wording import count
from .options import study_options
from .reading import with_flags


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@study_options
def inspect(study: Study, as_json: bool) -> None:
    """Show how FILE is read, and what is wrong with it."""
    table, preparation = study.table(), study.settings.preparation
    notes = [*table.notes, *map(with_flags, table.questions)]
    report: dict[str, Any] = {"rows": len(table.frame), "target": None, "findings": []}
    report["encoding"] = table.assumed.encoding
    try:
        prepared = study.prepared()
    except UserError as error:
        if preparation != Preparation():
            raise
        notes.append(str(error))  # the columns are worth listing even with nothing to predict
        roles = assign_roles(table, preparation, ())
    else:
        report |= _examine(study)
        if as_json:
            report["ranking"] = _ranking(study)
        notes += prepared.notes
        roles = prepared.roles
        if preparation.target is None:
            notes.append(f"The target {report['target']} is a guess. Pass --target to choose one.")
    columns = column_list(table, roles, inspection.missing_cells(study), study.settings.growth)
    columns["used"] = columns["role"].isin(["predictor", "target"])
    listed = columns[["name", "kind", "missing", "used", "role", "reason"]].to_dict("records")
    report |= {"columns": listed, "notes": notes}
    if as_json:
        report["notes"] += [f"{found['title']}. {found['detail']}" for found in report["findings"]]
    click.echo(json.dumps(report, indent=2) if as_json else _as_text(table.name, report))


def _examine(study: Study) -> dict[str, Any]:
    findings, in_use = inspection.findings(study), inspection.in_use(study)
    return {
        "target": in_use.target.name,
        "task": in_use.target.task,
        "classes": dict(zip(in_use.target.classes, in_use.class_rows.tolist(), strict=False)),
        "baseline": baseline(in_use, study.words),
        "headline": findings.headline,
        "coverage": findings.coverage,
        "findings": [asdict(finding) for finding in findings.found],
    }


def _ranking(study: Study) -> list[dict[str, Any]]:
    pairs = zip(inspection.ranking(study), inspection.ranked_bins(study, None), strict=True)
    return [
        {"name": best.name, "share": best.share, **bins_as_json(bins, study.prepared().schema)}
        for best, bins in pairs
    ]


def _as_text(name: str, report: dict[str, Any]) -> str:
    columns = pd.DataFrame(report["columns"])[["name", "kind", "missing", "role"]]
    size = f"{name}: {count(report['rows'], 'row')}, {count(len(columns), 'column')}."
    if report["encoding"]:
        size += f" Encoding: {report['encoding']}."
    parts = [size, columns.to_string(index=False)]
    if report["target"] is not None:
        parts += [report["baseline"], report["headline"]]
    for finding in report["findings"]:
        lines = [f"{finding['title']} ({finding['level']})", finding["detail"]]
        if finding["level"] != "handled":
            lines += [f"Remedy: {remedy['command']}" for remedy in finding["remedies"][:1]]
            others = finding["remedies"][1:] if finding["column"] else []
            lines += [f"Or: {remedy['label']}: {remedy['command']}" for remedy in others]
        parts.append("\n  ".join(lines))
    parts += [report.get("coverage", ""), "\n".join(f"- {note}" for note in report["notes"])]
    return "\n\n".join(filter(None, parts))
