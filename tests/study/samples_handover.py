"""Arguments for the stored results of the Predict and Share pages."""

from core.data.options import ReadOptions
from core.study import predicting, sharing


def own_file(study):
    return [(study.source, ReadOptions(), False)]


SAMPLES = {
    predicting.changes: lambda study: [(predicting.CaseDraft().case(study),)],
    predicting.rows_behind: lambda study: [(int(study.model().tree.leaves[0]),)],
    predicting.scored: own_file,
    predicting.checked: own_file,
    predicting.sheets: lambda study: [(study.source,)],
    sharing.written: lambda study: [("html", None), ("sql", None)],
}
