import os
import re
import signal
import subprocess
import sys

import httpx
import pytest

from tests.serving import Player


def test_the_demo_fills_a_scratch_study_and_ctrl_c_leaves_nothing(tmp_path):
    real = tmp_path / "real.sqlite3"
    environment = os.environ | {"TMPDIR": str(tmp_path), "LVOC_DATABASE_URL": f"sqlite:///{real}"}
    with subprocess.Popen(
        [sys.executable, "-m", "lvoc_app", "demo", "-n", "2"],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as demo:
        try:
            said = ""
            while "Ctrl-C" not in said:
                line = demo.stdout.readline()
                assert line, said
                said += line
            address, page = re.search(r"Admin +(http://[^/]+)(\S+)", said).groups()
            with httpx.Client(base_url=address, follow_redirects=True, timeout=120) as http:
                form = http.get(page)
                token = re.search(r'name="csrf_token" value="([^"]+)"', form.text)[1]
                password = re.search(r"Password +(\S+)", said)[1]
                shown = http.post(form.url, data={"csrf_token": token, "password": password})
                assert "Participants analysed</dt><dd>2" in shown.text
                study, ticket = re.search(r"/s/(\w+)#ticket=(\S+)", said).groups()
                assert Player(http, study).enrol(ticket=ticket).json()["run"]["kind"] == "pilot"
        finally:
            os.killpg(demo.pid, signal.SIGINT)  # as a terminal does
        # Every process that it started shares the pipe, so this returns once all are gone.
        ending = demo.communicate()[0]
    assert "erased" in ending
    assert "Traceback" not in ending
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(httpx.ConnectError):
        httpx.get(address)
