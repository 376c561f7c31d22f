"""What the first screen and the sidebar say: the lessons, and where the work is kept."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from ..prepare.prepare import Prepared
from ..runtime.limits import limits
from ..settings import Settings
from ..wording import count

INTRODUCTION = (
    "Treelens grows a decision tree on your table, shows why it chose each split, and lets you "
    "steer it, test it and hand it over."
)

GUEST_NOTE = (
    "You see the examples and your own uploads. If you started Treelens, open the address that it "
    "printed, with its token, for your table and all your kept work."
)


class Lesson(NamedTuple):
    title: str
    example: str
    page: str
    steps: Sequence[str]


LESSONS = (
    Lesson(
        "Entropy, on 14 days of golf",
        "golf",
        "explore",
        (
            "Entropy measures how mixed Yes and No are. Outlook lowers it most, so it goes first.",
            "Press Next to grow one split at a time, and check the arithmetic below the tree.",
            "Some books have Sunny and Rainy the other way round, with the same numbers.",
        ),
    ),
    Lesson(
        "Pruning, on heart disease",
        "heart",
        "train",
        (
            "Slide the size to the right: the tree fits its training rows ever better.",
            "The cross-validation curve soon stops improving, as the new leaves fit noise.",
            "Press Simplest for the smallest tree that does about as well as the best.",
        ),
    ),
    Lesson(
        "A tree against SVMs, on card fraud",
        "fraud",
        "compare",
        (
            "One simulated payment in 579 is a fraud, so accuracy would flatter any model.",
            "A line that crosses zero means that the test rows cannot tell two models apart.",
            "Open Boundaries to see the tree's boxes beside the SVMs' lines and curves.",
        ),
    ),
)

STORAGE_CAPTIONS = {
    "untouched": "This is an example. To share it as it is now, copy the browser's address.",
    "disk": "Every change is saved on this computer.",
    "failed": "The latest change could not be saved. Save the project.",
    "removed": "Another tab deleted or moved this work. Your next change saves it again.",
    "browser": "A reload keeps this work. Later, upload the same file to get your settings back.",
    "visit": "A reload keeps this work, but only while you stay. Save the project to keep it.",
    "nowhere": "This browser blocks cookies, so a reload would lose the work. Save the project.",
}


def root_rows_note(rows: int, prepared: Prepared) -> str:
    """Why the tree's first node holds fewer rows than the table."""
    train, test = len(prepared.train), len(prepared.test)
    if train == rows:
        return f"The tree learns from all {count(rows, 'row')}."
    note = f"Of the table's {rows:,} rows, the tree's root holds the {train:,} that it learns from."
    if test:
        note += f" It never sees the {count(test, 'test row')}, which judge it afterwards."
    if rows > train + test:
        note += f" Set aside: {count(rows - train - test, 'row')}."
    return note


def missing_work_message(public: bool, has_settings_cookie: bool) -> str:
    """Why the work that an address names is not here, and how to get it back."""
    if not public:
        return "The work at this address was deleted, or was made in another browser."
    way_back = (
        "Upload the same file again, and this browser gives its settings and edits back."
        if has_settings_cookie
        else "Upload it again, or open a saved project."
    )
    seconds = f"{limits().away_seconds:g}"
    return f"This server drops an upload {seconds} seconds after its visitor leaves. {way_back}"


def unreadable_work_message(path: Path, problem: str) -> str:
    """What is wrong with a file of kept work, and where it is."""
    return (
        f"A piece of kept work could not be opened. {problem} It is set aside, unchanged, at {path}"
    )


def unreadable_work_notice(n_files: int) -> str:
    """The sidebar's line about files of kept work that are set aside."""
    return f"{count(n_files, 'piece')} of kept work could not be opened. The Start page says why."


def work_caption(settings: Settings, changed: datetime) -> str:
    """A line about kept work: its target, its trees and edits, and its age."""
    minutes = int((datetime.now(UTC) - changed).total_seconds() // 60)
    spans = ((minutes // 1_440, "day"), (minutes // 60, "hour"), (minutes, "minute"))
    age = next((f"{count(*span)} ago" for span in spans if span[0] > 0), "just now")
    parts = []
    if settings.preparation.target:
        parts.append(f"predicts {settings.preparation.target}")
    if settings.alternatives:
        parts.append(count(len(settings.trees), "tree"))
    if settings.edits:
        parts.append(count(len(settings.edits), "edit"))
    return " · ".join([*parts, age])
