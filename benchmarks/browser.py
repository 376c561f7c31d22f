"""Starting a server on loopback and driving Chromium, for benchmarks and browser tests."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from playwright.sync_api import Browser, Page, sync_playwright

ROOT = Path(__file__).parent.parent
TREELENS = (sys.executable, "-m", "core", "serve", "--no-browser", "--port", "{port}")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
IDLE = """() => {
    const app = document.querySelector('[data-testid=stApp]');
    return app?.dataset.testScriptState === 'notRunning'
        && document.querySelector('[data-testid=stMain] [data-testid=stElementContainer]')
        && !document.querySelector('[data-stale=true], [data-testid=stSkeleton]');
}"""


class Server(NamedTuple):
    url: str
    pid: int
    token: str

    def as_owner(self, address: str = "/") -> str:
        """A page's address with the token, which a server that starts on a file asks for."""
        return f"{self.url}{address}{'&' if '?' in address else '?'}token={self.token}"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(
    *command: str, env: Mapping[str, str] = {}, base: str = "", cwd: Path = ROOT
) -> Iterator[Server]:
    """Run a Streamlit server, with `{port}` in its command filled in, until the block ends."""
    port = free_port()
    url = f"http://127.0.0.1:{port}{base}"
    arguments = [part.replace("{port}", str(port)) for part in command]
    kept = TemporaryDirectory()  # Not among the user's own recent work.
    variables = {
        "TREELENS_WORK": kept.name,
        "TREELENS_TOKEN": secrets.token_hex(),
        **os.environ,
        **env,
    }
    process = subprocess.Popen(arguments, cwd=cwd, env=variables, stdout=subprocess.DEVNULL)
    try:
        wait_until_healthy(url)
        yield Server(url, process.pid, variables["TREELENS_TOKEN"])
    finally:
        process.kill()
        process.wait()
        kept.cleanup()


def wait_until_healthy(url: str) -> None:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(3_000):
        try:
            direct.open(f"{url}/_stcore/health", timeout=10).close()
        except OSError:
            time.sleep(0.02)
        else:
            return
    raise TimeoutError(f"No server answered at {url}")


def chromium_path() -> str | None:
    """The first that is installed. The headless shell draws the same pages with less work."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=QUIET)
        try:
            yield browser
        finally:
            browser.close()


def settle(page: Page, timeout: float = 180_000) -> None:
    """Wait until the page has finished running, including a rerun that is about to begin."""
    for _ in range(2):
        page.wait_for_timeout(200)
        page.wait_for_function(IDLE, timeout=timeout, polling=50)
