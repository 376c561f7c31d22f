"""The tree set against other models, on the same rows.

`models` says what any fitted model gives, and `rivals`, `svm` and `inputs` fit the other ones.
`evaluation` scores them, `paired` sets two against each other, and `refitting` fits them again.
"""
