"""The tree set against other models, on the same rows.

| Module | Job |
|---|---|
| `models` | What any fitted model gives; the tree and the baseline in that form |
| `rival_settings`, `rivals` | What shapes each other model, and fitting it on a table's rows |
| `preprocessing` | Imputing, scaling and one-hot coding for those models |
| `solvers`, `svm` | Fitting each kind of model on a numeric matrix |
| `scoring`, `evaluation` | A model's scores, on the test rows or by cross-validation |
| `paired`, `disagreements` | Two models' difference in a score, and the rows on which they differ |
| `tuning`, `boundaries` | The grid search, and refitting on one or two columns for a picture |
| `summary` | The figures that the report and the project file keep |
"""
