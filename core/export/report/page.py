"""The report as one HTML file, with its script, styles and charts inside it."""

import base64
import hashlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ...analysis.disclosure import TOGETHER, Disclosure, Gains
from ...analysis.evidence import Size
from ...analysis.fitted_tree import FittedTree
from ...objective import METRICS
from ...present import drawing, report
from ...present.drawing.cards import Cards, card_id
from ...present.drawing.scene import height_for, whole_scene
from ...present.pruning import ROUND_SIZES
from ...present.segments import top_share
from ...wording import in_reading_order, percent
from ..report_content import ReportContent
from .curves import curves_of
from .form import form_data, reason_data

FOLDER = Path(__file__).parent
MOST_CLASSES_IN_A_MATRIX = 4
MOST_SEGMENTS, UNFOLDED = 100, 6
MOST_POINTS = 300


@dataclass(frozen=True)
class Chart:
    """Positions are percentages from the top left, so that text keeps its size on any screen."""

    points: list[tuple[float, float]]
    marked: tuple[float, float]
    mark: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    diagonal: bool = False


def to_html(fitted: FittedTree) -> str:
    given = ReportContent(fitted)
    shown, settings, pruning = given.shown, fitted.settings, fitted.evidence.pruning
    model, tree, target = shown.model, shown.model.tree, shown.model.schema.target
    cards = Cards(
        model,
        withheld=shown.hidden_nodes,
        impurities=False,
        segments=shown.segments,
        fewest=shown.least,
    )
    nodes = shown.segments.nodes[shown.order[:MOST_SEGMENTS]].tolist()
    segments = [
        (report.segment_card(shown, node, record), cards.card(node, card_id(tree.path(node))))
        for node, record in zip(nodes, report.shown_records(shown, MOST_SEGMENTS), strict=True)
    ]
    data = {
        "drawing": whole_scene(cards, height=height_for(tree)),
        **form_data(model, {name: len(levels) for name, levels in shown.rare.items()}),
        **reason_data(model, shown.hidden_nodes),
    }
    size_metric = (pruning and pruning.metric) or model.objective.metrics[0].name
    script = drawing.script() + (FOLDER / "report.js").read_text(encoding="utf-8")

    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters.update(grouped="{:,}".format, in_reading_order=in_reading_order)
    return environment.get_template("report.html.jinja").render(
        title=report.title(model, settings),
        notes=settings.notes.strip(),
        target=target,
        summary=given.summary,
        causes=report.causes(model),
        segments=segments,
        segments_lead=model.objective.has_cutoff,
        unfolded=UNFOLDED,
        gains=shown.gains and gains_chart(shown.gains, top_share(shown.segments)),
        curves=curves_of(shown),
        gains_words=report.gains_in_words(shown),
        pooled=shown.gains and TOGETHER in shown.gains.steps,
        objective=model.objective,
        words=model.words,
        test=shown.tested and shown.tested[0],
        certainty=report.how_sure(shown),
        figure=next(iter(shown.figures), None),
        bars=_bars(shown),
        by_class=shown.by_class,
        matrix=shown.by_class and len(target.classes) <= MOST_CLASSES_IN_A_MATRIX,
        leaves=tree.n_leaves,
        size=pruning and report.why_this_size(model, pruning, settings),
        size_metric=size_metric,
        chart=pruning and size_chart(pruning.curve, tree.n_leaves, size_metric),
        comparison=(shown.tested or not fitted.evidence.test) and fitted.evidence.comparison,
        preparation=given.preparation,
        record=given.record,
        edits=given.edits,
        privacy=report.privacy(shown),
        least=shown.least,
        hides_figures=shown.hidden.any(),
        spell=partial(report.score, shown),
        labels={name: metric.label for name, metric in METRICS.items()},
        figure_names={metric.label: name for name, metric in METRICS.items()},
        meanings={name: metric.in_plain_words for name, metric in METRICS.items()},
        data=data,
        style=Markup(drawing.stylesheet() + (FOLDER / "report.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _bars(shown: Disclosure) -> list[tuple[str, float, str]]:
    """The tree and guessing: each one's name, width and figure."""
    if not shown.tested:
        return []
    name = shown.figures[0]
    values = [shown.rounded_score(name, scores.figures[name]) or 0.0 for scores in shown.tested]
    whole = (max(values) or 1) if METRICS[name].format == "amount" else 1
    return [
        (who, round(100 * max(value, 0) / whole, 1), report.score(shown, name, value))
        for who, value in zip(("The tree", "Guessing"), values, strict=True)
    ]


def gains_chart(gains: Gains, top: float) -> Chart:
    def at(share: float, captured: float) -> tuple[float, float]:
        return round(100 * float(share), 2), round(100 - 100 * float(captured), 2)

    held, ticks = gains.captured_by(top), np.linspace(0, 1, 6)
    kept = np.unique(np.linspace(0, len(gains.share) - 1, MOST_POINTS).round().astype(int))
    return Chart(
        points=[at(0, 0), *map(at, gains.share[kept], gains.captured[kept])],
        marked=at(top, held),
        mark=percent(held, 0),
        x_ticks=[(at(tick, 0)[0], percent(tick, 0)) for tick in ticks],
        y_ticks=[(at(0, tick)[1], percent(tick, 0)) for tick in ticks],
        diagonal=True,
    )


def size_chart(curve: tuple[Size, ...], chosen: int, figure: str) -> Chart | None:
    if len(curve) < 2:
        return None
    leaves, scores = np.array([(size.leaves, size.score) for size in curve]).T
    low, high = scores.min(), scores.max()

    def x(size: float) -> float:
        return round(float(np.interp(np.log(size), np.log(leaves[[0, -1]]), [0, 100])), 2)

    def y(score: float) -> float:
        return round(float(np.interp(score, [low, high], [100, 0])), 2)

    sizes = [size for size in ROUND_SIZES if leaves[0] <= size <= leaves[-1]]
    sizes = sizes if len(sizes) <= 7 else sizes[::3]
    return Chart(
        points=[(x(size), y(score)) for size, score in zip(leaves, scores, strict=True)],
        marked=(x(chosen), y(np.interp(np.log(chosen), np.log(leaves), scores))),
        mark="this tree",
        x_ticks=[(x(size), f"{size:,}") for size in sizes],
        y_ticks=[(y(at), METRICS[figure].spell(at)) for at in np.unique(np.linspace(low, high, 3))],
    )
