"""Arguments for the stored results of the Predict and Share pages."""

from core.data.read_options import ReadOptions
from core.study import predict, sharing


def own_file(study):
    return [(study.source, ReadOptions(), False)]


SAMPLES = {
    predict.changes: lambda study: [(predict.CaseDraft().case(study),)],
    predict.training_rows_of: lambda study: [(int(study.model().tree.leaves[0]),)],
    predict.scored: own_file,
    predict.checked: own_file,
    predict.sheets: lambda study: [(study.source,)],
    sharing.written: lambda study: [("html", None), ("sql", None)],
}
