"""`treelens compare`: the Compare page's findings, as text or JSON."""

import json
import math
from typing import Any

import click

from ..study.study import Study
from .options import data_notes, study_options_with


@click.command()
@study_options_with("comparison")
@click.option("--fold-scores", is_flag=True, help="Also score each model on each fold.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def compare(study: Study, fold_scores: bool, as_json: bool) -> None:
    """Compare the tree with SVMs, a forest, boosting, a linear model and a baseline."""
    # Imported here so that `treelens --help` does not wait for them.
    from ..analysis.comparison.evaluation import Failure
    from ..objective import METRICS
    from ..present.comparison import results as words
    from ..study import comparison

    found = comparison.compare(study)
    metric, folds = found.metric, comparison.shared_folds(study)
    validated = {
        one.name: comparison.cross_validation(study, one.model, folds)
        for one in (found.models if fold_scores else ())
    }
    target, notes = found.scored.schema.target.name, data_notes(study)
    if as_json:
        report: dict[str, Any] = words.as_json(found) | {"target": target, "notes": notes}
        for model, one in zip(report["models"], validated.values(), strict=False):
            values = () if isinstance(one, Failure) else one.scores[metric]
            model["fold_scores"] = [None if math.isnan(v) else v for v in values] or None
        click.echo(json.dumps(report, indent=2, ensure_ascii=False))
        return
    lines = [*words.every_verdict(found), "", f"Predicting {target}, on {words.basis(found)}:"]
    lines += [words.comparison_table(found).set_index("Figure").rename_axis(None).to_string(), ""]
    lines += [f"{one.name}: {note}" for one in found.models for note in words.notes(one, found)]
    lines += [f"{name}: {reason}" for name, reason in words.left_out(found).items()]
    for name, one in validated.items():
        if isinstance(one, Failure):
            lines.append(f"{name}: {one.reason}")
        else:
            spelled = " ".join(METRICS[metric].spell(value) for value in one.scores[metric])
            lines.append(f"{name}, {METRICS[metric].label} by fold: {spelled}")
    lines += [f"Note: {note}" for note in notes]
    click.echo("\n".join(lines).rstrip())
