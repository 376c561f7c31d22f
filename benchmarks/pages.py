"""Each page's first view and main control in Chromium, as ratios to the floor page.

    python -m benchmarks.pages [CASE...]

The case `start` is the warm start, and `fraud` the example. The others are those of cases.py.
"""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import click
from playwright.sync_api import Browser, Page

from benchmarks import cases
from benchmarks.browser import TREELENS, chromium, serving, settle
from benchmarks.floor_page import FLOOR
from benchmarks.stopwatch import WATCH, back_and_forth, repaint, slide

TREE = "[role=treeitem]"
CHARTS = ".js-plotly-plot .bars"


def _open(browser: Browser, url: str) -> Page:
    page = browser.new_context(viewport={"width": 1366, "height": 900}).new_page()
    page.set_default_timeout(120_000)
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

    runs = [(seconds(TREELENS, TREE), seconds(FLOOR, CHARTS)) for _ in range(6)][1:]
    for at, title in enumerate(("Warm start", "A visitor to a running server")):
        ours, floor = (median(run[side][at] for run in runs) for side in (0, 1))
        print(f"{title}: first tree {ours:.2f} s; floor {floor:.2f} s ({ours / floor:.2f}x)")


def _tabs(first: str, second: str) -> Callable[[Page], float]:
    def switch(page: Page) -> float:
        back, there = (page.get_by_role("tab", name=n, exact=True) for n in (first, second))
        return back_and_forth(page, there.click, back.click)

    return switch


def _button(page: Page, name: str) -> Callable[[], None]:
    return page.get_by_role("button", name=name).first.click


def _new_nodes(page: Page) -> float:
    times = []
    while len(times) < 5 and _can(page, "Next"):
        times.append(repaint(page, _button(page, "Next")))
    return median(times or [repaint(page, _button(page, "Root"))])


def _return_to_node(page: Page) -> float:
    if _can(page, "Root"):
        repaint(page, _button(page, "Root"))
    return back_and_forth(page, _button(page, "End"), _button(page, "Root"))


def _can(page: Page, name: str) -> bool:
    return page.get_by_role("button", name=name).first.is_enabled()


def _threshold(page: Page) -> float:
    repaint(page, page.get_by_role("tab", name="Try a split").click)
    if not page.get_by_role("slider", name="Move the threshold").count():
        page.get_by_role("combobox", name="Column").click()
        repaint(page, page.get_by_role("option").nth(1).click)
    return slide(page, "Move the threshold")


CONTROLS: dict[str, dict[str, Callable[[Page], float]]] = {
    "Data": {"switch tab": _tabs("Tree", "Table")},
    "Inspect": {"switch tab": _tabs("Target", "One column")},
    "Explore": {"new node": _new_nodes, "known node": _return_to_node, "threshold": _threshold},
    "Train": {"prune": lambda page: slide(page, "Size after pruning")},
    "Compare": {"switch tab": _tabs("Curves", "Weights")},
    "Predict": {
        "new case": lambda page: median(repaint(page, _button(page, "Random")) for _ in range(5))
    },
    "Share": {"switch tab": _tabs("Report", "Rules")},
}


def every_page(browser: Browser, name: str, arguments: list[str], query: str = "") -> None:
    with serving(*FLOOR) as server:
        page = _open(browser, server.url)
        settle(page)
        floor = slide(page, "Step")
        page.context.close()
    began = time.perf_counter()
    with serving(*TREELENS, *arguments) as server:
        page = _open(browser, server.url + query)
        page.locator(TREE).first.wait_for()
        print(f"{name}: floor {floor:.3f} s; first tree after {time.perf_counter() - began:.1f} s")
        settle(page)
        for title, controls in CONTROLS.items():
            if name == cases.MANY_LEAVES and title == "Inspect":
                _unprune(page)
            link = page.get_by_test_id("stSidebarNav").get_by_role("link", name=title)
            first = "" if title == "Data" else f" first view {repaint(page, link.click):.2f} s;"
            ratios = [f"{what} {timer(page) / floor:.2f}x" for what, timer in controls.items()]
            assert not page.get_by_test_id("stAlertContentError").count(), f"{title} failed"
            print(f"  {title}:{first} {'; '.join(ratios)}", flush=True)
        print(f"  Peak memory of the server: {_peak_bytes(server.pid) / 1e6:,.0f} MB")
        page.context.close()


def _unprune(page: Page) -> None:
    repaint(page, page.get_by_test_id("stSidebarNav").get_by_role("link", name="Train").click)
    page.get_by_role("slider", name="Size after pruning").focus()
    repaint(page, lambda: page.keyboard.press("End"))


def _peak_bytes(pid: int) -> int:
    status = Path(f"/proc/{pid}/status").read_text().split()
    return int(status[status.index("VmHWM:") + 1]) * 1024


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(["start", "fraud", *cases.CASES]))
def main(names: tuple[str, ...]) -> None:
    names = names or ("start", "fraud", *cases.CASES)
    with chromium() as browser:
        if "start" in names:
            warm_start(browser)
        if "fraud" in names:
            every_page(browser, "fraud", [], "/?example=fraud")
        if simulated := [name for name in names if name in cases.CASES]:
            for name, file in cases.files(simulated):
                every_page(browser, name, [str(file), "--target", "target"])


if __name__ == "__main__":
    main()
