"""Timing rivals side by side. Times drift, so only ratios from one run mean anything."""

import time
from collections.abc import Callable, Mapping


def seconds(work: Callable[[], object], repeats: int = 3, patience: float = 10.0) -> float:
    """The best of a few runs. Runs stop being repeated once they have taken `patience` seconds."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < patience:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def race(title: str, ours: Callable[[], object], peers: Mapping[str, Callable[[], object]]) -> None:
    """Time our way and each peer's, and print how many times as fast ours is."""
    report(title, seconds(ours), {name: seconds(peer) for name, peer in peers.items()})


def report(title: str, ours: float, peers: Mapping[str, float]) -> None:
    rivals = "; ".join(f"{name} {took:.3g} s ({took / ours:.1f}x)" for name, took in peers.items())
    print(f"{title}: Treelens {ours:.3g} s; {rivals}", flush=True)
