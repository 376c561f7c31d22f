"""Compiling on two cores, for the first fit after installing.

numba compiles one function at a time in a process, and the split search takes most of that time.
Meanwhile a second process compiles the kernels that a fit calls later, and leaves them in the
cache. Nothing waits for it: a kernel that is not there yet is compiled as usual.
"""

import subprocess
import sys
from functools import cache, partial
from pathlib import Path
from threading import Thread

import numpy as np

from ..data.dataset import Dataset
from ..data.schema import Column, Schema, Target
from ..runtime.numba_internals import awaits_caching
from ..runtime.threads import CORES
from ..tree.grower import FixedNode, grow
from ..tree.growth import Growth
from ..tree.kernels.best_splits import BestSplits
from ..tree.kernels.class_counts import ClassCounts
from ..tree.kernels.scan import scan
from ..tree.pruning import PruningPath
from ..tree.search import Search
from ..tree.split import Split
from ..tree.splitters.cart import Cart
from .tally import Tally


@cache
def compile_ahead() -> None:
    if CORES > 1 and awaits_caching(scan):
        root = Path(__file__).parents[__name__.count(".")]
        command, quiet = [sys.executable, "-m", __name__], subprocess.DEVNULL
        run = partial(subprocess.run, command, cwd=root, stdin=quiet, stdout=quiet, stderr=quiet)
        Thread(target=run, name="treelens-compiler", daemon=True).start()


def use_all_but_the_search() -> None:
    """Grow, prune and apply a stump whose split is given."""
    y = np.resize(np.array([0, 1], np.float64), 1_000)
    first, second, label = (Column(name=name, kind="number") for name in "abc")
    target = Target(column=label, task="classification", classes=("0", "1"))
    schema = Schema(columns=(first, second), target=target)
    data = Dataset(schema, np.array([y, y]).T, y, np.arange(len(y)))
    search = Search.of(data, Growth(max_depth=1))

    cart, root = Cart(search), search.root()
    no_nodes, no_splits = np.empty(0, np.int64), search.blank_splits(np.array([-1]))
    cart.write(cart.inputs(root, np.array([0])), no_nodes, BestSplits.nothing(1, len(y)), no_splits)
    counts = ClassCounts.above_root(search.bins, len(y), (search.n_classes,))
    counts.descend(search.bins, root.rows, root.nodes, root.n_siblings, np.array([0]))
    stump = grow(search, fixed={(): FixedNode(Split(0, 0.5))})
    Tally.of(stump, data).pruned(PruningPath.of(stump).subtree(0))
    stump.apply(np.ascontiguousarray(data.X))


if __name__ == "__main__":
    use_all_but_the_search()
