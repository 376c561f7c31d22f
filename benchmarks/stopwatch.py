"""Timing a repaint inside the browser: from an input to the frame after the page's last change."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import cycle
from statistics import median

from playwright.sync_api import Page

from benchmarks.browser import IDLE

Act = Callable[[], object]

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
    // What is inside a grid's canvas is never drawn: it is for screen readers, and comes late.
    const counts = ({attributeName, target}) => attributeName === 'data-test-script-state'
        || (target.closest?.('[data-testid=stMain]') && !target.closest('canvas'));
    if (changes.some(counts)) painted();
}).observe(document, {
    subtree: true, childList: true, attributeFilter: ['data-test-script-state', 'd'],
});
"""
"""A script that a timed page must run before its own: `page.add_init_script(WATCH)`."""
QUIET = f"() => watch.ran && ({IDLE})() && performance.now() - watch.end > 300"


def repaint(page: Page, act: Act) -> float:
    """Seconds until the page has answered a key or a click."""
    page.evaluate("Object.assign(watch, {start: 0, ran: false})")
    act()
    page.wait_for_function(QUIET, polling=100, timeout=120_000)
    return page.evaluate("watch.end - watch.start") / 1_000


def sliding(page: Page, label: str) -> Iterator[Act]:
    """Key presses that move a slider to its farther end and back, for ever."""
    slider = page.get_by_role("slider", name=label).first
    here, low, high = slider.evaluate("e => [e.value, e.min, e.max].map(Number)")
    keys = ["ArrowLeft", "ArrowRight"][:: 1 if here - low > high - here else -1]
    steps = int(max(here - low, high - here))
    for key in cycle([keys[0]] * steps + [keys[1]] * steps):
        slider.focus()
        yield partial(page.keyboard.press, key)


def ratio(page: Page, acts: Iterable[Act], floor: Page, floor_acts: Iterator[Act]) -> float | None:
    """The median repaint of a page over that of the floor, which is timed in turn with it."""
    times = [(repaint(page, act), repaint(floor, next(floor_acts))) for act in acts]
    return median(t for t, _ in times) / median(t for _, t in times) if times else None
