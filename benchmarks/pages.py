"""Each page's first view and main control in Chromium, as ratios to the floor page.

    python -m benchmarks.pages [--turns 11] [CASE...]

The case `start` is the warm start, and `fraud` the example. The others are those of cases.py.
A control that cannot be timed is reported, and the rest go on.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice, repeat
from pathlib import Path
from statistics import median

import click
from playwright.sync_api import Browser, Error, Locator, Page

from benchmarks import cases
from benchmarks.browser import TREELENS, chromium, serving, settle
from benchmarks.floor_page import FLOOR
from benchmarks.stopwatch import WATCH, Act, ratio, repaint, sliding

Control = Callable[[Page], Iterator[Act]]

TREE = "[role=treeitem]"
CHARTS = ".js-plotly-plot .bars"


def _open(browser: Browser, url: str) -> Page:
    page = browser.new_context(viewport={"width": 1366, "height": 900}).new_page()
    page.set_default_timeout(30_000)
    page.add_init_script(WATCH)
    page.goto(url)
    return page


def warm_start(browser: Browser) -> None:
    """From launching the server, with its kernels compiled before, to something on the screen."""

    def seconds(command: tuple[str, ...], shown: str) -> tuple[float, ...]:
        times = []
        began = time.perf_counter()
        with serving(*command) as server:
            for _ in ("from launch", "a second visitor"):
                page = _open(browser, server.url)
                page.locator(shown).first.wait_for(state="attached")
                times.append(time.perf_counter() - began)
                settle(page)
                page.context.close()
                began = time.perf_counter()
        return tuple(times)

    runs = [(seconds(TREELENS, TREE), seconds(FLOOR, CHARTS)) for _ in range(4)][1:]
    for at, title in enumerate(("Warm start", "A visitor to a running server")):
        ours, floor = (median(run[side][at] for run in runs) for side in (0, 1))
        print(f"{title}: first tree {ours:.2f} s; floor {floor:.2f} s ({ours / floor:.2f}x)")


def _button(page: Page, name: str) -> Locator:
    return page.get_by_role("button", name=name).first


def _tab(page: Page, name: str) -> Locator:
    return page.get_by_role("tab", name=name, exact=True)


def _show_tab(page: Page, name: str) -> None:
    if _tab(page, name).get_attribute("aria-selected") != "true":
        repaint(page, _tab(page, name).click)


def _tabs(first: str, second: str) -> Control:
    return lambda page: cycle([_tab(page, second).click, _tab(page, first).click])


def _choices(tab: str, label: str) -> Control:
    """The first two options of a select box, in turn."""

    def choose(page: Page) -> Iterator[Act]:
        _show_tab(page, tab)
        box = page.get_by_role("combobox", name=label).first
        for option in cycle([1, 0]):
            box.scroll_into_view_if_needed()
            page.wait_for_timeout(200)  # Scrolling would close the open list.
            box.click()
            page.wait_for_timeout(400)
            yield page.get_by_role("option").nth(option).click

    return choose


def _nodes(page: Page) -> Iterator[Act]:
    """Selections of a branch of the root and of the root, in turn."""
    page.locator(f"{TREE}[tabindex='0']").focus()
    for keys in cycle([["Home", "ArrowDown"], ["Home"]] if page.locator(TREE).count() > 1 else []):
        for key in keys:
            page.keyboard.press(key)
        yield partial(page.keyboard.press, "Enter")


def _new_nodes(page: Page) -> Iterator[Act]:
    while _button(page, "Next").is_enabled():
        yield _button(page, "Next").click


def _threshold(page: Page) -> Iterator[Act]:
    _show_tab(page, "Split")
    if not page.get_by_role("slider").count():
        repaint(page, next(_choices("Split", "Column")(page)))
    return sliding(page, "Move the threshold")


def _cutoff(page: Page) -> Iterator[Act]:
    _show_tab(page, "Act")
    return sliding(page, "Cut-off") if page.get_by_role("slider").count() else iter(())


# Controls that refit nothing. Opening a tab is timed too, though it builds new charts.
CONTROLS: dict[str, dict[str, Control]] = {
    "Data": {"open a tab": _tabs("Columns", "Table")},
    "Inspect": {
        "open a tab": _tabs("Balance and missing values", "Columns"),
        "column": _choices("Columns", "Column"),
    },
    "Explore": {"new node": _new_nodes, "known node": _nodes, "threshold": _threshold},
    "Train": {
        "prune": lambda page: sliding(page, "Size after pruning"),
        "open a tab": _tabs("Tree", "Scores"),
    },
    "Segments": {
        "order": _choices("Segments", "Order"),
        "open a tab": _tabs("Segments", "Act"),
        "cut-off": _cutoff,
    },
    "Compare": {"open a tab": _tabs("Scores", "Disagreements")},
    "Predict": {"new case": lambda page: repeat(_button(page, "Random").click)},
    "Share": {
        "open a tab": _tabs("For people", "Project"),
        "dialect": _choices("For machines", "Database"),
    },
}


def every_page(floor: Page, turns: int, name: str, arguments: list[str], query: str = "") -> int:
    """Gives the number of faults."""
    assert floor.context.browser
    floor_acts, faults = sliding(floor, "Step"), 0
    began = time.perf_counter()
    with serving(*TREELENS, *arguments) as server:
        page = _open(floor.context.browser, server.as_owner(f"/train{query}"))
        page.locator(TREE).first.wait_for(timeout=600_000)
        seconds = time.perf_counter() - began
        settle(page)
        usual = median(repaint(floor, next(floor_acts)) for _ in range(5))
        print(f"{name}: first tree {seconds:.1f} s after launch; floor {usual:.3f} s")
        for title, controls in CONTROLS.items():
            if name == cases.MANY_LEAVES and title == "Inspect":
                _unprune(page)
            link = page.get_by_test_id("stSidebarNav").get_by_role("link", name=title)
            figures = [f"first view {repaint(page, link.click):.2f} s"]
            for what, control in controls.items():
                try:
                    times = ratio(page, islice(control(page), turns), floor, floor_acts)
                    figures.append(f"{what} {times:.2f}x" if times else f"{what}: none to time")
                except Error as error:
                    figures.append(f"{what} FAILED: {error.message.splitlines()[0]}")
                    faults += 1
            errors = page.get_by_test_id("stAlertContentError").all_inner_texts()
            figures += [f"FAILED: {error}" for error in errors]
            faults += len(errors)
            print(f"  {title}: {'; '.join(figures)}", flush=True)
        print(f"  Peak memory of the server: {_peak_bytes(server.pid) / 1e6:,.0f} MB")
        page.context.close()
    return faults


def _unprune(page: Page) -> None:
    repaint(page, page.get_by_test_id("stSidebarNav").get_by_role("link", name="Train").click)
    slider = page.get_by_role("slider", name="Size after pruning")
    slider.focus()
    repaint(page, lambda: page.keyboard.press("End"))
    print(f"  Unpruned: {slider.get_attribute('aria-valuetext')}")


def _peak_bytes(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text().split()
    return int(status[status.index("VmHWM:") + 1]) * 1024


@click.command(help=__doc__)
@click.option("--turns", default=11, type=click.IntRange(1, 99), help="Uses of each control.")
@click.argument("names", nargs=-1, type=click.Choice(["start", "fraud", *cases.CASES]))
def main(turns: int, names: tuple[str, ...]) -> None:
    names, faults = names or ("start", "fraud", *cases.CASES), 0
    with chromium() as browser, serving(*FLOOR) as server:
        if "start" in names:
            warm_start(browser)
        floor = _open(browser, server.url)
        settle(floor)
        if "fraud" in names:
            faults += every_page(floor, turns, "fraud", [], "?example=fraud")
        if simulated := [name for name in names if name in cases.CASES]:
            for name, file in cases.files(simulated):
                faults += every_page(floor, turns, name, [str(file), "--target", "target"])
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
