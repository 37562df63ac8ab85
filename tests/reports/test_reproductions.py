import subprocess
import sys
from importlib import import_module

import pytest
from click.testing import CliRunner

import lvoc
from lvoc.errors import InputError
from lvoc.reports.reproductions import REPRODUCTIONS
from lvoc_app.cli.main import main


def test_listing_the_names_loads_nothing_heavy():
    code = "import sys, lvoc.reports.reproductions; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert {"numba", "matplotlib", "pandas"}.isdisjoint(loaded.stdout.split())


def test_an_unknown_name_is_refused(tmp_path):
    with pytest.raises(InputError, match="choose from bustamante2021, lin2016"):
        lvoc.reproduce("stroop1935", tmp_path)


def test_all_gives_each_reproduction_its_folder_and_the_options(tmp_path, monkeypatch):
    calls = []
    for each in REPRODUCTIONS.values():
        monkeypatch.setattr(
            import_module(f"lvoc.reports.{each.package}.report"),
            "write_report",
            lambda name, output, seed, workers, progress: calls.append((output, seed, workers)),
        )
    result = CliRunner().invoke(main, ["reproduce", "all", "--workers", "1", "-o", str(tmp_path)])
    assert result.exit_code == 0, result.exception
    assert calls == [(tmp_path / name, 0, 1) for name in REPRODUCTIONS]
