"""Twenty visitors at once on a public server on loopback, then as many on the floor page.

    python -m benchmarks.load [--seconds 300] [--visitors 20]

Most visitors prune an example and look at other pages. A quarter upload a table of their own
and do the same, and a few upload one and keep refitting Compare's kernel SVM. Each leaves after
a minute or so, and a new one comes. A response lasts from a request until the server has sent
the whole page: the browser's drawing, which is most of the floor page's time, is not in it.
"""

import random
import re
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial

import click
import numpy as np
import pandas as pd
import psutil

from benchmarks.browser import TREELENS, Server, serving
from benchmarks.floor_page import FLOOR
from benchmarks.visitor import Visitor, visiting
from core.runtime.limits import MB, PUBLIC

PAGES = ("", "data", "segments", "inspect", "explore", "train", "compare", "predict", "share")
EXAMPLES = ("heart", "penguins", "drug", "balance")
PAUSE_SECONDS = (2, 8)
ACTIONS = 12
UPLOAD_ROWS = 5_000
FITTING = "fit the SVMs"
MARK = re.compile(rb"owner_\d+_")

Action = tuple[str, Callable[[], None]]
Script = Callable[[Visitor, random.Random, str], Iterator[Action]]


@dataclass
class Record:
    responses: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    faults: list[str] = field(default_factory=list)
    memory: list[int] = field(default_factory=list)

    def every_response(self, but: str = "") -> list[float]:
        return [took for kind, times in self.responses.items() if kind != but for took in times]


def own_table(mark: str, seed: int) -> bytes:
    """Simulated rows, whose column names say whose they are."""
    X = np.random.default_rng(seed).normal(size=(UPLOAD_ROWS, 9)).round(3)
    frame = pd.DataFrame(X[:, :-1]).add_prefix(mark)
    frame[f"{mark}class"] = np.where(X[:, 0] * X[:, 1] + X[:, 2] + X[:, -1] > 0, "yes", "no")
    return frame.to_csv(index=False).encode()


def pruning(visitor: Visitor, chance: random.Random) -> Iterator[Action]:
    while True:
        yield "open a page", partial(visitor.open, "train")
        for _ in range(4):
            slider = visitor.widgets("slider", "Size after pruning")[0]
            stop = {"data": [chance.choice(slider.options)]}
            yield "move the slider", partial(visitor.enter, slider, string_array_value=stop)
        page = chance.choice(("inspect", "explore", "segments", "predict", "share"))
        yield "open a page", partial(visitor.open, page)


def browsing(visitor: Visitor, chance: random.Random, mark: str) -> Iterator[Action]:
    yield "arrive", partial(visitor.open, "", f"example={chance.choice(EXAMPLES)}")
    yield from pruning(visitor, chance)


def bringing(visitor: Visitor, chance: random.Random, mark: str) -> Iterator[Action]:
    yield "arrive", partial(visitor.open, "")
    table = own_table(mark, chance.getrandbits(32))
    yield "upload", partial(visitor.upload, "mine.csv", table)
    assert mark.encode() in visitor.seen, "the uploaded table is not on the page"


def uploading(visitor: Visitor, chance: random.Random, mark: str) -> Iterator[Action]:
    yield from bringing(visitor, chance, mark)
    yield from pruning(visitor, chance)


def comparing(visitor: Visitor, chance: random.Random, mark: str) -> Iterator[Action]:
    yield from bringing(visitor, chance, mark)
    yield FITTING, partial(visitor.open, "compare")
    yield "open a panel", partial(visitor.unfold, "Settings")
    while True:
        assert b"Kernel SVM" in visitor.seen, "the kernel SVM is not on the page"
        box = visitor.widgets("number_input", "C")[0]
        yield FITTING, partial(visitor.enter, box, double_value=chance.uniform(0.5, 4))


def on_the_floor(visitor: Visitor, chance: random.Random, mark: str) -> Iterator[Action]:
    yield "arrive", partial(visitor.open, "")
    while True:
        slider, step = visitor.widgets("slider")[0], {"data": [chance.randint(1, 50)]}
        yield "move the slider", partial(visitor.enter, slider, double_array_value=step)


def keep_visiting(url: str, script: Script, seat: int, end: float, record: Record) -> None:
    chance = random.Random(seat)
    time.sleep(chance.uniform(0, PAUSE_SECONDS[1]))
    while time.monotonic() < end:
        mark = f"owner_{chance.getrandbits(32)}_"
        try:
            with visiting(url) as visitor:
                actions = script(visitor, chance, mark)
                for _, (kind, act) in zip(range(ACTIONS), actions, strict=False):
                    start = time.perf_counter()
                    act()
                    record.responses[kind].append(time.perf_counter() - start)
                    record.faults += visitor.errors
                    assert b"is full" not in visitor.seen, "the server was full"
                    if others := set(MARK.findall(visitor.seen)) - {mark.encode()}:
                        record.faults.append(f"{mark} was shown the data of {others}")
                    time.sleep(chance.uniform(*PAUSE_SECONDS))
                    if time.monotonic() > end:
                        break
        except Exception as error:
            record.faults.append(f"{script.__name__}: {error!r}")
            time.sleep(1)


def crowd(server: Server, scripts: list[Script], seconds: float, pages: tuple[str, ...]) -> Record:
    with visiting(server.url) as first:  # Imports and compiling are not part of the load.
        for page in pages:
            first.open(page)
    record, end = Record(), time.monotonic() + seconds
    with ThreadPoolExecutor(len(scripts)) as pool:
        seats = [
            pool.submit(keep_visiting, server.url, script, seat, end, record)
            for seat, script in enumerate(scripts)
        ]
        while wait(seats, timeout=1).not_done:
            record.memory.append(psutil.Process(server.pid).memory_info().rss)
    return record


def describe(title: str, times: list[float]) -> float:
    median, slow = np.percentile(times, [50, 95]) * 1_000
    print(f"{title}: {len(times):,} responses, median {median:.0f} ms, 95th {slow:.0f} ms")
    return float(slow)


@click.command(help=__doc__)
@click.option("--seconds", default=300, type=click.IntRange(10, 1_800), help="For each server.")
@click.option("--visitors", default=20, type=click.IntRange(1, 25))
def main(seconds: int, visitors: int) -> None:
    roles = [comparing, uploading, browsing, browsing, uploading, browsing, browsing, browsing]
    with serving(*TREELENS, "--public") as server:
        ours = crowd(server, [roles[seat % len(roles)] for seat in range(visitors)], seconds, PAGES)
    with serving(*FLOOR) as server:
        floor = crowd(server, [on_the_floor] * visitors, seconds, ("",))

    least = describe("Floor page", floor.every_response())
    for kind, times in (
        ours.responses | {"all but those fits": ours.every_response(FITTING)}
    ).items():
        ratio = describe(f"Treelens, {kind}", times) / least
        print(f"    {ratio:.1f}x the floor page's 95th percentile")
    peaks = [max(part) // MB for part in np.array_split(ours.memory, 5)]
    print(f"Peak memory in each fifth of the run: {', '.join(map(str, peaks))} MB")
    faults = ours.faults + floor.faults
    if seconds < 4 * PUBLIC.away_seconds:
        print("    Too short a run to tell whether it levels off.")
    elif peaks[-1] > 1.1 * max(peaks[:-1]):
        faults.append("Memory was still growing at the end.")
    print("\n".join(faults) or "No error, and nobody was shown another's data.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
