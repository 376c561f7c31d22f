"""The tree set against other models, on the same rows.

`models` says what any fitted model gives, and `rivals` fits the other ones, as their
`rival_settings` say, on `inputs`, with the `solvers` and `svm`.
`evaluation` scores them, `paired` sets two against each other, and `refitting` fits them again.
"""
