"""R's rpart as a peer. Needs `Rscript` and rpart, which Debian calls r-cran-rpart."""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from core.data.dataset import Dataset
from core.types import Floats, Ints

SCRIPT = """
library(rpart)
folder <- commandArgs(TRUE)[1]
table <- read.csv(file.path(folder, "table.csv"))
for (name in grep("%s", names(table), value = TRUE)) table[[name]] <- factor(table[[name]])
folds <- table$fold[table$fold > 0]
train <- table[table$fold > 0, names(table) != "fold"]
control <- rpart.control(cp = 0, xval = folds, minbucket = 7, minsplit = %s)
seconds <- system.time(tree <- rpart(y ~ ., train, control = control))[["elapsed"]]
cp <- tree$cptable
tree <- prune(tree, cp[which.min(cp[, "xerror"]), "CP"])
write.csv(predict(tree, table[table$fold == 0, ]), file.path(folder, "shares.csv"), row.names = F)
cat(sprintf("[%%f, %%d]", seconds, sum(tree$frame$var == "<leaf>")))
"""
FOR_SPEED = "14, maxsurrogate = 0, maxcompete = 0"
FOR_QUALITY = "20"


class Result(NamedTuple):
    seconds: float
    """To grow the tree and its 10-fold pruning table, without reading the file."""
    leaves: int
    values: Floats
    """The test rows' class shares or means, at the size of the lowest cross-validated error."""


def fit(train: Dataset, test: Dataset, control: str, folds: Ints) -> Result:
    """`folds` is the fold that holds each training row out."""
    names = [f"{column.kind[0]}{n}" for n, column in enumerate(train.schema.columns)]
    table = pd.DataFrame(np.vstack([train.X, test.X]), columns=names).assign(
        y=np.append(train.y, test.y), fold=np.append(folds + 1, np.zeros(len(test), int))
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table.to_csv(folder / "table.csv", index=False)
        (folder / "fit.R").write_text(SCRIPT % ("^[cy]" if train.n_classes else "^c", control))
        seconds, leaves = json.loads(subprocess.check_output(["Rscript", folder / "fit.R", folder]))
        return Result(seconds, leaves, pd.read_csv(folder / "shares.csv").to_numpy())
