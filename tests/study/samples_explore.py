from core.analysis.splits.editing import Request
from core.study import drawing, editing, significance, splits

AT_ROOT = ((), "entropy")

SAMPLES = {
    drawing.split_distribution: lambda study: [((),)],
    splits.node_rows: lambda study: [AT_ROOT],
    splits.focus: lambda study: [((1,), "gini")],
    splits.trial: lambda study: [(*AT_ROOT, 0)],
    splits.chart: lambda study: [(*AT_ROOT, 0, "2")],
    splits.slider_marks: lambda study: [(*AT_ROOT, 0, "2", "best")],
    splits.points: lambda study: [AT_ROOT],
    splits.tree_at_step: lambda study: [(1,)],
    splits.regions: lambda study: [(1, (0,))],
    significance.split_at: lambda study: [((),)],
    significance.merging: lambda study: [(*AT_ROOT, 0)],
    editing.draft: lambda study: [(Request("leaf"),), (Request("round"),)],
    editing.price: lambda study: [(len(study.settings.edits) - 1,)] * bool(study.settings.edits),
}
