"""`treelens fit`: grow, prune and score a tree."""

import json
import math
from pathlib import Path
from typing import Any

import click

from ..present.conditions import rule
from ..present.full_table import FROM_SAMPLE
from ..present.harder import WHY_SMOOTHED, gain_in_words, readable_in_words
from ..present.node_summary import totals_in_words
from ..present.pruning import verdict_in_words
from ..present.scores import every_figure
from ..present.segments import (
    checks_in_words,
    gains_in_words,
    harm_in_words,
    profit_in_words,
    segment_records,
)
from ..runtime.files import check_output, write_atomically
from ..study import full_table, harder, inspection, project, scores, segments, significance
from ..study.saving import to_project
from ..study.study import Study
from ..wording import exact
from .options import data_notes, study_options

LEVELS_PRINTED = 8


@click.command()
@study_options
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="Save the project.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
def fit(study: Study, out: Path | None, as_json: bool) -> None:
    """Grow a tree on FILE, prune it by cross-validation, and score it on test rows."""
    if out:
        given = click.get_current_context().params
        check_output(out, filter(None, [given["file"], given["test_file"]]))
        check_output(out, full_table.files_of(study.source))
    output = (
        json.dumps(_as_json(study), indent=2, ensure_ascii=False) if as_json else _as_text(study)
    )
    if out:
        write_atomically(out, project.dumps(to_project(study)).encode())
    click.echo(output)


def _as_json(study: Study) -> dict[str, Any]:
    model = study.model()
    tree, records = model.tree, segment_records(segments.table(study))
    by_number = {record["id"]: record for record in records}
    in_order = (by_number[model.numbers[leaf]] for leaf in sorted(tree.leaves, key=tree.path))
    all_rows, sample = full_table.all_rows(study), study.data.sample
    for record in all_rows.records() if all_rows else ():
        by_number[record["id"]] |= record
    return {
        "target": model.schema.target.name,
        "task": model.schema.target.task,
        "leaves": tree.n_leaves,
        "depth": int(tree.depth.max()),
        "alpha": scores.alpha(study),
        **scores.as_json(study),
        **({"sample_rows": sample.rows, "all": all_rows and all_rows.as_json()} if sample else {}),
        "rules": [{name: one[name] for name in ("rule", "prediction", "rows")} for one in in_order],
        "splits": [tested.as_json(model) for tested in significance.every_split(study)],
        "segments": records,
        "notes": [*_notes(study), *_questions(study)],
    }


def _as_text(study: Study) -> str:
    model, table = study.model(), segments.table(study)
    tree, targets = model.tree, scores.of_each_target(study)
    all_rows, sample = full_table.all_rows(study), study.data.sample

    def leaf_line(leaf: int) -> str:
        answers = ", ".join(one.label(leaf) for one in model.each_target)
        summary = model.objective.node_summary(tree, leaf)
        facts = [f"rows: {tree.rows[leaf]:,}", *totals_in_words(summary.totals, model.objective)]
        if tree.is_bounded[leaf]:
            observed, bounded = map(model.objective.spell, (summary.rate, summary.estimate))
            what = model.words.class_name() if summary.subject else model.objective.measure
            facts.append(f"{what}: observed {observed}, bounded {bounded}")
        elif summary.why_estimated:
            shown = f", where the rows show {model.objective.spell(summary.rate)}"
            facts.append("an estimate" if math.isnan(summary.rate) else f"an estimate{shown}")
        facts.append(f"segment {model.numbers[leaf]}")
        if all_rows:
            facts.append(all_rows.of_leaf(leaf))
        return f"{rule(tree, leaf, model.schema, LEVELS_PRINTED)} → {answers} ({'; '.join(facts)})"

    lines = [
        *([f"{sample.note} {FROM_SAMPLE}"] if sample else []),
        f"Predicting {', '.join(targets) or model.words.predicted}: leaves {tree.n_leaves:,}, "
        f"depth {tree.depth.max()}, alpha {exact(scores.alpha(study))}",
        verdict_in_words(scores.verdict(study), model.has_rule),
        *_questions(study),
        "",
        *map(leaf_line, sorted(tree.leaves, key=tree.path)),
        "",
    ]
    for name, one in (targets or {"": study}).items():
        for side in study.sides:
            found = scores.scores(one, side)
            title = f"{name}, {side}" if name else side.title()
            figures = every_figure(found)
            rows = f"{found.rows:,} rows, weighted" if found.weighted else f"{found.rows:,} rows"
            lines.append(f"{title} ({rows}): {figures}")
    lines += filter(None, [all_rows.scores, all_rows.doubt] if all_rows else [])
    lines += filter(
        None,
        [say(table) for say in (gains_in_words, checks_in_words, harm_in_words, profit_in_words)],
    )
    return "\n".join([*lines, *(f"Note: {note}" for note in _notes(study))])


def _questions(study: Study) -> list[str]:
    """What the verdict leaves to the user, each with the options that answer it."""
    lines = ["To choose the target, pass --target."] if scores.verdict(study).guessed_target else []
    for finding in inspection.questions_on_tree(study):
        answers = (f"  {one.label}: {one.command}" for one in finding.remedies)
        lines.append("\n".join([f"{finding.title}. {finding.detail}", *answers]))
    return lines


def _notes(study: Study) -> list[str]:
    gain, readable = harder.gain(study), harder.readable(study)
    notes = [*data_notes(study), *study.fit().notes]
    notes += filter(None, [study.model().objective.how_measured])
    if gain:
        notes.append(gain_in_words(gain))
    if study.model().tree.smoothed:
        notes.append(WHY_SMOOTHED)
    if readable and study.step < readable.step:
        notes.append(readable_in_words(readable))
    return notes
