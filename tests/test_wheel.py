import os
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx

from tests.serving import Player

ROOT = Path(__file__).parents[1]


def test_the_wheel_serves_without_the_checkout(serve, tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    assert {entry.name for entry in site.iterdir() if not entry.suffix} == {"lvoc_app", "lvoc"}
    for folder in ("static", "templates", "migrations"):
        ours = {file.relative_to(ROOT) for file in (ROOT / folder).rglob("*.*")}
        assert not [f for f in ours if f.suffix != ".pyc" and not (site / "lvoc_app" / f).exists()]
    monkeypatch.chdir(site)
    where = [
        sys.executable,
        "-c",
        "import lvoc_app.settings as s; print(s.shipped('static'), end='')",
    ]
    assert subprocess.check_output(where, text=True) == os.fspath(site / "lvoc_app" / "static")
    with httpx.Client(base_url=serve(prepared=False).url, follow_redirects=True) as http:
        for path in ("/s/stroop", "/admin", "/static/error.css"):
            http.get(path).raise_for_status()
        assert Player(http).enrol().is_success
