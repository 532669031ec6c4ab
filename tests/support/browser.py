"""Real Chromium, which can reach nothing but loopback."""

import shutil
from contextlib import contextmanager

import pytest

PATIENCE = 60_000  # milliseconds


@contextmanager
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=PATIENCE)
    flags = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)  # else Playwright's own
