"""Timing a repaint inside the browser: from an input to the frame after the page's last change."""

from collections.abc import Callable
from functools import partial
from statistics import median

from playwright.sync_api import Page

from benchmarks.browser import IDLE

WATCH = """() => {
    if (window.watch) return;
    const watch = window.watch = {start: 0, end: 0, ran: false};
    for (const type of ['keydown', 'pointerdown'])
        addEventListener(type, event => { watch.start ||= event.timeStamp }, true);
    const app = document.querySelector('[data-testid=stApp]');
    new MutationObserver(changes => {
        const state = changes.some(change => change.attributeName === 'data-test-script-state');
        watch.ran ||= state;
        if (state || changes.some(change => change.target.closest?.('[data-testid=stMain]')))
            requestAnimationFrame(() => setTimeout(() => { watch.end = performance.now() }));
    }).observe(app, {
        subtree: true, childList: true, attributeFilter: ['data-test-script-state', 'd'],
    });
}"""
QUIET = f"() => watch.ran && ({IDLE})() && performance.now() - watch.end > 500"


def repaint(page: Page, act: Callable[[], object]) -> float:
    """Seconds until the page has answered a key or a click."""
    page.evaluate(WATCH)
    page.evaluate("Object.assign(watch, {start: 0, ran: false})")
    act()
    page.wait_for_function(QUIET, polling=100, timeout=900_000)
    return page.evaluate("watch.end - watch.start") / 1_000


def back_and_forth(page: Page, there: Callable[[], object], back: Callable[[], object]) -> float:
    """The median of several repaints, after a first round that is not counted."""
    return median([repaint(page, act) for act in (there, back) * 4][2:])


def slide(page: Page, label: str) -> float:
    """The median repaint of a slider that is moved to places where it has not been."""
    slider = page.get_by_role("slider", name=label).first
    slider.focus()
    here, low, high = (
        slider.evaluate(f"(e) => +(e.getAttribute('aria-value{aria}') ?? e.{name})")
        for aria, name in (("now", "value"), ("min", "min"), ("max", "max"))
    )
    keys = ["ArrowLeft", "ArrowRight"][:: 1 if here - low > high - here else -1]
    steps = int(min(7, max(here - low, high - here)))
    moves = ([keys[0]] * steps + [keys[1]] * steps) * 7
    return median(repaint(page, partial(page.keyboard.press, key)) for key in moves[:7])
