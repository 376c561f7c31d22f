"""How a node is split: a choice apart from what is predicted, and from how the tree grows.

To add a method, subclass `Splitter` in a module of its own, and list it in `SPLITTERS`.
"""

from ..kernels.nodes import Rows
from ..search import Search
from .base import Candidate, Splitter
from .cart import Cart
from .chaid import Chaid

SPLITTERS: dict[str, type[Splitter]] = {"cart": Cart, "chaid": Chaid}


def splitter_for(search: Search, seed: int = 0) -> Splitter:
    """A new splitter of the search's method, for one tree. An unknown method is a ValueError."""
    if search.method not in SPLITTERS:
        raise ValueError(f"Unknown method {search.method!r}. Choose from {', '.join(SPLITTERS)}.")
    return SPLITTERS[search.method](search, seed)


def rank_splits(search: Search, rows: Rows | None = None) -> list[Candidate]:
    """Each column's best split of some rows, by default all, with the best first.

    A column that has no split is left out. Nothing is drawn at random, whatever the settings.
    """
    splitter = splitter_for(search.using(splitter="best", max_features=None))
    return splitter.rank(search.root(rows), 0)
