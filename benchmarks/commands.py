"""What a user waits for: whole commands, from start to exit, beside their peers.

python -m benchmarks.commands each [CASE...]   every command, beside pandas and scikit-learn
python -m benchmarks.commands large            the default fit, beside one Snap ML tree
python -m benchmarks.commands first            the first fit after installing, which compiles
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks import cases, tables
from benchmarks.harness import report, seconds
from core.runtime.threads import CORES

READ = """
import sys, pickle, pandas as pd
table = pd.read_csv(sys.argv[1])
X, y = table.drop(columns="target"), table["target"]
X = X.assign(**{name: pd.factorize(X[name])[0] for name in X.select_dtypes("str")})
"""
DESCRIBE = READ + "table.describe(), table.nunique(), table.duplicated().sum()"
# One tree, and on the largest table a shallow one: the full trees that `fit` grows would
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


def timed(*arguments: object, patience: float = 2.0) -> float:
    command = [sys.executable, *map(str, arguments)]
    quiet = subprocess.DEVNULL
    return seconds(
        partial(subprocess.run, command, stdout=quiet, stderr=quiet, check=True), 2, patience
    )


@click.group()
def main() -> None:
    pass


@main.command()
def large() -> None:
    """Snap ML's time is that of its fit alone, on all the rows, which are already in memory."""
    from snapml import DecisionTreeClassifier

    fraud = tables.fraud_frame(2_000_000)
    for title, frame, shape in (
        (
            "Fraud-shaped",
            fraud.astype(dict.fromkeys(fraud.columns[:-1], "float32")),
            {"max_depth": 4},
        ),
        ("Noisy", tables.noisy_frame(1_000_000), {"min_samples_leaf": 10}),
    ):
        X, y = np.ascontiguousarray(frame.iloc[:, :-1], np.float32), frame["target"].to_numpy()
        theirs = seconds(partial(DecisionTreeClassifier(n_jobs=CORES, **shape).fit, X, y), 2)
        with tempfile.TemporaryDirectory() as folder:
            frame.to_parquet(file := Path(folder) / "table.parquet")
            ours = timed("-m", "core", "fit", file, "--target", "target", patience=30)
        print(
            f"{title}, {len(y):,} rows: fit takes {ours:.3g} s, which is {ours / theirs:.2f} times "
            f"one Snap ML tree with {shape}, {theirs:.3g} s"
        )


@main.command()
def first() -> None:
    table = Path(__file__).parents[1] / "core" / "data" / "examples" / "heart.csv"
    with tempfile.TemporaryDirectory() as empty:
        os.environ["NUMBA_CACHE_DIR"] = empty
        cold, warm = (timed("-m", "core", "fit", table, patience=1e-9) for _ in range(2))
    print(f"The first fit takes {cold:.3g} s and the next {warm:.3g} s.")


@main.command()
@click.argument("names", nargs=-1, type=click.Choice(list(cases.CASES)))
def each(names: tuple[str, ...]) -> None:
    treelens = partial(timed, "-m", "core")
    for name, file in cases.files(names):
        project, model = file.with_suffix(".json"), file.with_suffix(".pickle")
        table = [file, "--target", "target"]
        settings = ["--alpha", 0] if name == cases.MANY_LEAVES else []
        report(
            f"{name}, inspect", treelens("inspect", *table), {"pandas": timed("-c", DESCRIBE, file)}
        )
        report(
            f"{name}, fit, with cross-validation",
            treelens("fit", *table, *settings, "--out", project),
            {"scikit-learn, 1 tree": timed("-c", ONE_TREE, file, model)},
        )
        report(
            f"{name}, predict",
            treelens("predict", project, file),
            {"pandas and scikit-learn": timed("-c", SCORE, file, model)},
        )
        print(f"{name}, check: {treelens('check', project, file):.3g} s")
        for kind in ("html", "xlsx"):
            took = treelens("export", project, "--out", file.with_suffix(f".{kind}"))
            print(f"{name}, export {kind}: {took:.3g} s")
        print(f"{name}, compare: {treelens('compare', *table, *settings):.3g} s", flush=True)


if __name__ == "__main__":
    main()
