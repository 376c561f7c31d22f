"""How a tree and an SVM differ, each point backed by this contest's own figures."""

from dataclasses import dataclass

import numpy as np

from ...present.scores import spell
from ...wording import listing
from .entry import Entry
from .results import Results
from .verdict import in_sentence, measure_name


@dataclass(frozen=True)
class Point:
    topic: str
    general: str
    here: str


def seconds(value: float) -> str:
    if np.isnan(value):
        return "…"
    if value < 0.001:
        return "<1 ms"
    return f"{value * 1000:.0f} ms" if value < 0.9995 else f"{value:,.1f} s"


def guide(results: Results, balanced: bool) -> list[Point]:
    """`balanced` says whether the SVMs weigh every class alike."""
    models = [entry for entry in results.entries if entry.kind.endswith("_svm")]
    models.insert(0, results.tree)
    measure, train = results.arena.measure, results.arena.train
    figure = measure_name(measure)

    def each(values: list[str]) -> str:
        pairs = zip(values, models, strict=True)
        return listing([f"{value} for {in_sentence(entry.name)}" for value, entry in pairs])

    def figures(name: str) -> list[str]:
        return [spell(name, getattr(entry.scores, name)) for entry in models]

    def drop(entry: Entry) -> str:
        seen, unseen = entry.training_score, getattr(entry.scores, measure)
        return f"{spell(measure, seen)} to {spell(measure, unseen)}"

    costs = [f"{seconds(e.fit_seconds)} + {seconds(e.predict_seconds)}" for e in models]
    sampled = max(entry.training_rows for entry in models)
    some = f"a sample of up to {sampled:,} training rows" if sampled < len(train) else "training"
    points = [
        Point(
            "Shape of the boundary" if train.n_classes else "Shape of the fit",
            "A tree cuts one column at a time, so it makes boxes and steps. A linear SVM draws "
            "one slanted line through all columns, and a kernel bends that line into a curve.",
            f"Here, {figure} is {each(figures(measure))}.",
        ),
        Point(
            "Interpretability",
            "A tree's answer is a short chain of questions in the table's own units. A linear "
            "SVM's is a weighted sum of scaled inputs. A kernel SVM's has no short account.",
            f"Here, there is this much to read: {each([entry.size for entry in models])}.",
        ),
        Point(
            "Overfitting",
            "A tree overfits by growing, and pruning holds it back. An SVM is held back by its "
            "margin: a lower C or gamma gives a smoother model.",
            f"From {some} to unseen rows, {figure} goes from {each(list(map(drop, models)))}.",
        ),
        Point(
            "Cost",
            "A tree needs no scaling or imputing. A linear SVM needs both, and its time grows "
            "with the rows. An exact kernel SVM's time grows with their square or faster.",
            f"Here, fitting + predicting takes {each(costs)}.",
        ),
    ]
    if train.n_classes:
        classes = [one for one in results.tree.scores.per_class if one.rows]
        rarest = classes[int(np.argmin([one.rows for one in classes]))]
        at = train.schema.target.classes.index(rarest.name)
        recalls = [spell("recall", entry.scores.per_class[at].recall) for entry in models]
        weights = "balanced" if balanced else "not balanced"
        imbalance = Point(
            "Imbalance",
            "Both favour the common class unless the classes are weighted. A tree's leaves give "
            "shares, to which a cut-off applies; an SVM gives distances, not probabilities.",
            f"The rarest class, {rarest.name}, has {rarest.rows:,} of the {results.arena.basis}. "
            f"The share caught is {each(recalls)}. The SVMs' weights are {weights}.",
        )
        points.insert(3, imbalance)
    return points
