"""The tree set against other models, on the same rows.

`models` says what any fitted model gives, and `rivals` fits the other ones, as their
`rival_settings` say, on `inputs`, with the `solvers` and `svm`.
`evaluation` scores them, and `paired` sets two against each other. `refitting` fits them again at
other settings or sizes, and `boundaries` on two columns.
"""
