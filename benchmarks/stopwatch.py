"""Timing a repaint inside the browser: from an input to the frame after the page's last change."""

from collections.abc import Callable
from functools import partial
from statistics import median

from playwright.sync_api import Page

from benchmarks.browser import IDLE

WATCH = """
window.watch = {start: 0, end: 0, ran: false};
const painted = () => requestAnimationFrame(() => setTimeout(() => watch.end = performance.now()));
for (const type of ['keydown', 'pointerdown'])
    addEventListener(type, event => { watch.start ||= event.timeStamp }, true);
window.WebSocket = class extends WebSocket {
    constructor(...parts) {
        super(...parts);
        this.addEventListener('message', () => {
            Object.assign(watch, {ran: true, end: performance.now()});
            painted();
        });
    }
};
new MutationObserver(changes => {
    const counts = change => change.attributeName === 'data-test-script-state'
        || change.target.closest?.('[data-testid=stMain]');
    if (changes.some(counts)) painted();
}).observe(document, {
    subtree: true, childList: true, characterData: true,
    attributeFilter: ['data-test-script-state', 'd'],
});
"""
"""A script that a timed page must run before its own: `page.add_init_script(WATCH)`."""
QUIET = f"() => watch.ran && ({IDLE})() && performance.now() - watch.end > 500"


def repaint(page: Page, act: Callable[[], object]) -> float:
    """Seconds until the page has answered a key or a click."""
    page.evaluate("Object.assign(watch, {start: 0, ran: false})")
    act()
    page.wait_for_function(QUIET, polling=100, timeout=120_000)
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
