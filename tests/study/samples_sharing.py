"""Arguments for the stored results of the Predict and Share pages."""

from core.data.read_options import ReadOptions
from core.study import action_list, predict, sharing


def own_file(study):
    return [(study.source, ReadOptions(), False)]


SAMPLES = {
    predict.changes: lambda study: [(predict.CaseDraft().case(study),)],
    predict.training_rows_of: lambda study: [(int(study.model().tree.leaves[0]),)],
    action_list.candidates: lambda study: [(*own_file(study)[0], None)],
    predict.scored: own_file,
    predict.checked: own_file,
    predict.sheets: lambda study: [(study.source,)],
    sharing.written: lambda study: [("html", None), ("sql", None)],
}
