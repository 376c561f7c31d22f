"""Each command from start to exit, beside a short pandas and scikit-learn script.

python -m benchmarks.commands [CASE...]
"""

import subprocess
import sys
from functools import partial

import click

from benchmarks import cases
from benchmarks.harness import report, seconds

READ = """
import sys, pickle, pandas as pd
table = pd.read_csv(sys.argv[1])
X, y = table.drop(columns="target"), table["target"]
X = X.assign(**{name: pd.factorize(X[name])[0] for name in X.select_dtypes("str")})
"""
DESCRIBE = READ + "table.describe(), table.nunique(), table.duplicated().sum()"
# One tree, and on the largest table a shallow one: the eleven full trees that `fit` grows would
# take scikit-learn hours there.
ONE_TREE = (
    READ
    + """
from sklearn import tree
kind = tree.DecisionTreeRegressor if y.dtype == float else tree.DecisionTreeClassifier
rows = len(X) * 7 // 10
model = kind(min_samples_leaf=10, max_depth=4 if rows > 1e6 else None)
pickle.dump(model.fit(X[:rows], y[:rows]), open(sys.argv[2], "wb"))
"""
)
SCORE = READ + "table.assign(p=pickle.load(open(sys.argv[2], 'rb')).predict(X)).to_csv(sys.stdout)"


def timed(*arguments: object) -> float:
    command = [sys.executable, *map(str, arguments)]
    quiet = subprocess.DEVNULL
    return seconds(partial(subprocess.run, command, stdout=quiet, stderr=quiet, check=True), 2, 2)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(cases.CASES)))
def main(names: tuple[str, ...]) -> None:
    treelens = partial(timed, "-m", "core")
    for name, file in cases.files(names):
        project, model = file.with_suffix(".json"), file.with_suffix(".pickle")
        table = [file, "--target", "target"]
        settings = ["--alpha", 0] if name == cases.MANY_LEAVES else []
        report(
            f"{name}, inspect", treelens("inspect", *table), {"pandas": timed("-c", DESCRIBE, file)}
        )
        report(
            f"{name}, fit (11 trees)",
            treelens("fit", *table, *settings, "--out", project),
            {"scikit-learn, 1 tree": timed("-c", ONE_TREE, file, model)},
        )
        report(
            f"{name}, predict",
            treelens("predict", project, file),
            {"pandas and scikit-learn": timed("-c", SCORE, file, model)},
        )
        print(f"{name}, export html: {treelens('export', project, '--format', 'html'):.3g} s")
        print(f"{name}, compare: {treelens('compare', *table, *settings):.3g} s", flush=True)


if __name__ == "__main__":
    main()
