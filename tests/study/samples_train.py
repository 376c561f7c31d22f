from core.study import scores, segments
from core.study.study import Study


def sides(study):
    return [(side,) for side in study.sides]


def first_leaf(study):
    return [(int(study.model().tree.leaves[0]),)]


def first_column(study):
    return [(study.table().columns[0].name,)]


BY_SIDE = (
    scores.routed,
    scores.tally,
    scores.scores,
    scores.baseline,
    scores.points,
    segments.sums,
)
SAMPLES = dict.fromkeys(BY_SIDE, sides) | {
    Study.worth: first_column,
    scores.subgroup_scores: first_column,
    scores.stop_marks: lambda study: [((0,),)],
    segments.listed: lambda study: [("interesting",)],
    segments.members: first_leaf,
    segments.mistakes: first_leaf,
}
