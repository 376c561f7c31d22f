"""Times to an event and counts, against rpart: concordance on public tables, and CPU time.

    python -m benchmarks.survival quality
    python -m benchmarks.survival speed

Needs `Rscript` with rpart and survival, whose own tables are used.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import core as treelens

SPLITS, ROWS = 20, 500_000
TABLES = {  # The rows, the time, the event, and the columns that give those away or identify.
    "gbsg": "gbsg, 'rfstime', gbsg$status, 'pid status'",
    "lung": "lung, 'time', lung$status == 2, 'inst status'",
    "veteran": "veteran, 'time', veteran$status, 'status'",
    "pbc": "pbc, 'time', pbc$status == 2, 'id status'",
    "colon": "deaths, 'time', deaths$status, 'id study etype status'",
    "rotterdam": "rotterdam, 'dtime', rotterdam$death, 'pid rtime recur death'",
    "flchain": "flchain, 'futime', flchain$death, 'chapter death'",
    "nwtco": "nwtco, 'edrel', nwtco$rel, 'seqno in.subcohort rel'",
    "mgus2": "mgus2, 'futime', mgus2$death, 'id ptime pstat death'",
}
QUALITY = """
library(rpart); library(survival); set.seed(0)
deaths <- subset(colon, etype == 2)
run <- function(rows, time, event, others) {
  rows <- cbind(rows[!names(rows) %%in%% c(time, strsplit(others, " ")[[1]])],
                t = rows[[time]], e = as.integer(event))
  rows <- rows[rows$t > 0, ]  # rpart refuses a time of zero.
  for (split in 1:%d) {
    test <- runif(nrow(rows)) < 0.3
    tree <- rpart(Surv(t, e) ~ ., rows[!test, ], cp = 0)
    best <- prune(tree, tree$cptable[which.min(tree$cptable[, "xerror"]), "CP"])
    usual <- prune(tree, 0.01)
    cat(sapply(list(best, usual), function(one) concordance(
      Surv(t, e) ~ predict(one, rows[test, ]), rows[test, ], reverse = TRUE)$concordance), "")
    write.csv(cbind(rows, part = ifelse(test, "test", "train")), paste0(split, ".csv"),
              row.names = FALSE)
  }
}
run(%s)
"""
SPEED = """
library(rpart); library(survival)
rows <- read.csv("rows.csv", stringsAsFactors = TRUE)
control <- rpart.control(cp = 0, xval = 10, minbucket = 10, maxsurrogate = 0, maxcompete = 0)
cat(system.time(rpart(%s ~ ., rows, method = "%s", control = control))[["user.self"]])
"""


def in_r(script: str, folder: str) -> list[float]:
    printed = subprocess.check_output(["Rscript", "-"], input=script, text=True, cwd=folder)
    return [float(word) for word in printed.split()]


def quality() -> None:
    print(f"Mean test concordance over {SPLITS} splits")
    print("table       treelens  rpart, pruned  rpart, default")
    for name, table in TABLES.items():
        with tempfile.TemporaryDirectory() as folder:
            theirs = np.reshape(in_r(QUALITY % (SPLITS, table), folder), (-1, 2)).mean(axis=0)
            ours = [
                treelens.fit(path, target="t", event="e", partition="part").scores()["test"]
                for path in Path(folder).glob("*.csv")
            ]
        own = np.mean([scores["concordance"] for scores in ours])
        print(f"{name:12}{own:8.3f}{theirs[0]:15.3f}{theirs[1]:16.3f}", flush=True)


def simulated(n_rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    rows = pd.DataFrame({f"x{at}": random.normal(size=n_rows).round(3) for at in range(7)})
    for at, levels in enumerate((3, 6, 12)):
        rows[f"c{at}"] = random.choice(list("abcdefghijkl"[:levels]), n_rows)
    rate = np.exp(0.5 * rows.x0 + 0.7 * (rows.x1 > 0) * (rows.c0 == "a") - 0.3 * rows.x2)
    due, watched = random.exponential(1000 / rate), random.uniform(1, 1500, n_rows)
    return rows.assign(t=np.ceil(np.minimum(due, watched)), e=(due <= watched).astype(int))


def speed() -> None:
    rows = simulated(ROWS)
    for name, left, method, roles in (
        ("times", "Surv(t, e)", "exp", {"target": "t", "event": "e"}),
        ("counts", "cbind(t, e)", "poisson", {"target": "e", "exposure": "t"}),
    ):
        options: dict[str, Any] = roles | {"test_size": 0, "folds": 10}
        treelens.fit(rows[:5_000], **options)  # Compiles.
        start = time.process_time()
        assert treelens.fit(rows, **options).fitted.evidence.pruning
        ours = time.process_time() - start
        with tempfile.TemporaryDirectory() as folder:
            rows.to_csv(Path(folder, "rows.csv"), index=False)
            (theirs,) = in_r(SPEED % (left, method), folder)
        print(f"{name}: {ours:.1f} s of CPU, rpart {theirs:.1f} s: {theirs / ours:.1f}×")


if __name__ == "__main__":
    {"quality": quality, "speed": speed}[sys.argv[1]]()
