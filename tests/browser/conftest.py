"""Real Chromium, against real gunicorn."""

import os
import secrets
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright

from lvoc_app.settings import ServerSettings
from tests.browser.firefox import Profile, launched
from tests.browser.network import Network
from tests.browser.person import Person
from tests.browser.studies import ServedStudy, quick_spec
from tests.prerequisites import find_chromium
from tests.serving import AGENT_KEY, PASSWORD, Server

LAPTOP = {"width": 1280, "height": 720}
PATIENCE_MS = 60_000
# No test can reach a recruiter, or any other machine.
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
# Chromium would render its address bar's pop-ups and start a spare process for every profile,
# at the cost of a short test. This replaces Playwright's own list, and repeats what matters.
LEAN = (
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,"
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding,"
    "SpareRendererForSitePerProcess"
)


# Playwright occupies the thread's event loop, so it must not outlive a module of browser tests.
@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def chromium(playwright, missing):
    path = find_chromium()
    if not path and not Path(playwright.chromium.executable_path).exists():
        missing("Chromium is not installed; add it with: python -m playwright install chromium")
    options = [LOOPBACK_ONLY, LEAN, "--disable-gpu"]
    with playwright.chromium.launch(executable_path=path, args=options) as browser:
        yield browser


@pytest.fixture(scope="module")
def firefox(missing, tmp_path_factory):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        missing("Firefox is not installed; add it with: apt-get install firefox-esr")
    with launched(program, tmp_path_factory.mktemp("firefox")) as browser:
        yield browser


@pytest.fixture
def new_firefox_page(firefox):
    with ExitStack() as profiles:
        yield lambda: profiles.enter_context(closing(Profile(firefox))).new_page()


@pytest.fixture
def new_page(request):
    """Open a page in a fresh profile of Chromium's, or of the browser that TEST_BROWSER names."""
    return request.getfixturevalue(f"new_{os.environ.get('TEST_BROWSER', 'chromium')}_page")


@pytest.fixture
def new_chromium_page(chromium):
    """A script error or a blocked resource fails the test."""
    contexts, errors = [], []

    def note(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            errors.append(message.text)

    def open_page(**options):
        context = chromium.new_context(**{"viewport": LAPTOP} | options)
        context.set_default_timeout(PATIENCE_MS)
        context.on("console", note)
        context.on("weberror", lambda failure: errors.append(failure.error.stack))
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="session")
def accessible():
    """Call with a page to assert that axe-core finds no fault in what it shows."""
    axe = Axe()

    def check(page):
        if page.evaluate("typeof axe") == "undefined":
            page.evaluate(axe.axe_script)
        violations = page.evaluate("axe.run({resultTypes: ['violations']}).then(r => r.violations)")
        assert not [(found["id"], node["html"]) for found in violations for node in found["nodes"]]

    return check


@pytest.fixture(scope="session")
def common_server(tmp_path_factory):
    data = tmp_path_factory.mktemp("browser") / "data"
    server = Server(ServerSettings(data, None, PASSWORD, AGENT_KEY), worker=False).start()
    yield server
    server.kill()


@pytest.fixture
def new_study(common_server):
    """Open a study of its own on a server that the tests share: see `quick_spec`."""

    def open_study(**settings):
        spec = quick_spec(name=f"s{secrets.token_hex(4)}", **settings)
        return ServedStudy.opened(common_server, spec)

    return open_study


@pytest.fixture
def new_person(new_page):
    """Someone in a fresh profile, who has followed a link."""
    return lambda link, **options: Person(new_page(**options)).open(link)


@pytest.fixture
def network(common_server):
    with closing(Network(common_server.url)) as network:
        yield network
