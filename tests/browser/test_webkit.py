"""The task in WebKit, which is Safari's engine: WebKitGTK's own browser, over WebDriver."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import ExitStack, closing

import httpx
import pytest

from tests.browser import firefox
from tests.browser.person import Person


class Page(firefox.Page):
    """The same few calls as in Firefox, in the older protocol."""

    def __init__(self, driver):
        self.driver, self.keyboard, self.scripts, self.session = driver, self, [], "/session"
        timeouts = {"script": 90_000, "pageLoad": 90_000}
        made = self.send("", capabilities={"alwaysMatch": {"timeouts": timeouts}})
        self.session += f"/{made['sessionId']}"

    def send(self, path, **body):
        reply = self.driver.post(self.session + path, json=body)
        if reply.is_error:
            raise firefox.BidiError(reply.text)
        return reply.json()["value"]

    def add_init_script(self, script=None, path=None):
        """WebDriver can add a script only after loading, which is before any stimulus."""
        self.scripts.append(script or path.read_text())

    def goto(self, url):
        self.send("/url", url=url)
        self._run_scripts()

    def reload(self):
        self.send("/refresh")
        self._run_scripts()

    def _run_scripts(self):
        for script in self.scripts:
            self.send("/execute/sync", script=script, args=[])

    def press(self, code):
        value = firefox._KEYS.get(code) or code.removeprefix("Key").lower()
        strokes = [{"type": kind, "value": value} for kind in ("keyDown", "keyUp")]
        self.send("/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def evaluate(self, script):
        body = f"const it = {script}; return typeof it == 'function' ? it() : it"
        return self.send("/execute/sync", script=body, args=[])

    def close(self):
        self.driver.delete(self.session)


@pytest.fixture
def webkit_page(missing, tmp_path):
    if not (shutil.which("WebKitWebDriver") and shutil.which("Xvfb")):
        missing("WebKit is not installed; add it with: apt-get install webkit2gtk-driver xvfb")
    with ExitStack() as stack, socket.create_server(("127.0.0.1", 0)) as probe:

        def start(*command, **options):
            process = subprocess.Popen(
                command, stderr=subprocess.DEVNULL, start_new_session=True, **options
            )
            stack.enter_context(process)
            stack.callback(os.killpg, process.pid, signal.SIGTERM)
            return process

        screen = start(
            "Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", stdout=subprocess.PIPE
        )
        environment = os.environ | {
            "DISPLAY": f":{int(screen.stdout.readline())}",
            "HOME": str(tmp_path),
            "WEBKIT_DISABLE_COMPOSITING_MODE": "1",
        }
        port = probe.getsockname()[1]
        probe.close()
        start("WebKitWebDriver", f"--port={port}", env=environment)
        transport = httpx.HTTPTransport(retries=8)
        driver = httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=transport, timeout=120)
        yield stack.enter_context(closing(Page(stack.enter_context(driver))))


def test_a_run_survives_a_lost_connection_and_a_reload_in_webkit(new_study, network, webkit_page):
    study = new_study(recruiting={"id_parameter": "id"})
    person = Person(webkit_page).open(network.route(f"{study.link}?id=ann"))
    person.enrol().start("ready").play(2)
    network.cut()
    stimulus = person.play(1).see()
    network.mend()
    person.page.reload()
    assert person.start("paused").see() == stimulus
    person.answer(stimulus)
    assert person.play(1).finish(("break", 5)) == study.code("finished")
    assert study.played() == person.pressed
    assert (study.marked("reshown"), len(study.marked("trusted"))) == ([3], 10)
    browser = study.run().environment["browser"]
    assert "WebKit" in browser and "Chrome" not in browser
