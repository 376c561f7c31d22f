"""Column names: short ones for where room is short, and unused ones for added columns."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from functools import partial
from itertools import takewhile

LONG = 32
"""A name of up to so many letters is always shown whole."""
SHARED_WORDS = 5
OPENING_WORDS = 3
WORD = re.compile(r"[^\s_]*[\s_]+|[^\s_]+$")


def unused_name(name: str, taken: Container[str], pattern: str) -> str:
    """The name, put into a `pattern` such as `tree_{}` for as long as it is taken."""
    while name in taken:
        name = pattern.format(name)
    return name


def abridger(names: Sequence[str]) -> Callable[[str], str]:
    """What puts the `short_names` in place of these names, alone or in a sentence."""
    short = dict(zip(names, short_names(names), strict=True))
    longest_first = sorted((name for name in names if len(name) > LONG), key=len, reverse=True)
    if not longest_first:
        return str
    pattern = re.compile("|".join(map(re.escape, longest_first)))
    return partial(pattern.sub, lambda found: short[found[0]])


def abridged(text: str, names: Sequence[str]) -> str:
    return abridger(names)(text)


def short_names(names: Sequence[str]) -> list[str]:
    """The names, with `…` for the middle of a long beginning that several of them share.

    The items of a survey question become `Please rate these… Han Solo`. Different names stay
    different.
    """
    words = {name: tuple(WORD.findall(name)) for name in names if len(name) > LONG}
    alike = defaultdict(list)
    for name, parts in words.items():
        alike[parts[:SHARED_WORDS]].append(name)
    short: dict[str, str] = {}
    taken = set(names)
    for group in alike.values():
        # Each name keeps its last word, even where it is the beginning of another.
        places = zip(*(words[name][:-1] for name in group), strict=False)
        shared = len(list(takewhile(lambda place: len(set(place)) == 1, places)))
        if len(group) > 1 and shared >= SHARED_WORDS:
            # What follows a colon just before the difference belongs to it: `Episode` to `III`.
            last = words[group[0]][shared - 2 : shared]
            shared -= last[0].rstrip().endswith(":") and not last[1].rstrip().endswith(":")
            opening = "".join(words[group[0]][:OPENING_WORDS]).rstrip(" _,:;")
            own = {name: f"{opening}… {''.join(words[name][shared:])}" for name in group}
            if taken.isdisjoint(own.values()):
                short |= own
                taken.update(own.values())
    return [short.get(name, name) for name in names]
