import shutil

import pytest

from dilithium_hw.profiles import PROFILES

from .served import serving


@pytest.fixture
def server(monkeypatch, request):
    """A test may name the simulator's profile, as an indirect parameter."""
    with serving(monkeypatch, PROFILES[getattr(request, "param", "compact")]) as server:
        yield server


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None) or pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
