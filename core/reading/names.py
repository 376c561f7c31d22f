"""Giving every column a name of its own."""

from collections.abc import Sequence


def column_names(header: Sequence[str] | None, width: int, given: Sequence[str] = ()) -> list[str]:
    """The user's names, else the file's, else `column_3`. A second `age` becomes `age_2`."""
    names = [_tidy(name) or f"column_{n}" for n, name in enumerate(header or [""] * width, 1)]
    names = _distinct(names)
    for position, name in enumerate(given[:width]):
        names[position] = _tidy(name) or names[position]
    return _distinct(names)


def _tidy(name: str) -> str:
    return " ".join(name.replace("\ufeff", "").strip().splitlines())


def _distinct(names: list[str]) -> list[str]:
    taken = set(names)
    uses: dict[str, int] = {}
    distinct = []
    for name in names:
        free = name
        while name in uses and free in taken:
            uses[name] += 1
            free = f"{name}_{uses[name]}"
        uses.setdefault(name, 1)
        taken.add(free)
        distinct.append(free)
    return distinct
