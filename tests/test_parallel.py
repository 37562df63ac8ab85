import math
import sys
from operator import attrgetter

import pytest

from lvoc import parallel
from lvoc.errors import InputError
from lvoc.models import resolve
from lvoc.parallel import map_all

IMPORTING = """import lvoc
from gain_of_mine import GAIN
from lvoc.models import diffusion

class Mine(lvoc.Model):
    def respond(state, p, trial):
        return diffusion(GAIN, p)
"""


@pytest.mark.parametrize("options", [{"workers": 1}, {"threads": True}, {"workers": 2}])
def test_results_keep_their_order_and_progress_counts_them(options):
    seen = []
    results = map_all(
        math.factorial, range(6), stage="Work", progress=lambda *step: seen.append(step), **options
    )
    assert results == [1, 1, 2, 6, 24, 120]
    assert seen == [("Work", done, 6) for done in range(7)]


def test_a_workers_error_reaches_the_caller():
    with pytest.raises(ValueError, match="negative"):
        map_all(math.factorial, [1, -1], stage="Work", threads=True)


def test_no_workers_is_refused():
    with pytest.raises(InputError, match="at least 1"):
        map_all(abs, [1], stage="Work", workers=0)


def test_an_address_without_a_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.2)
    with pytest.raises(InputError, match="no Dask scheduler answers at nonsense://"):
        map_all(abs, [1], stage="Work", cluster="nonsense://")


def test_a_worker_says_when_it_lacks_what_a_model_imports_or_has_it_stale(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    helper, file = tmp_path / "gain_of_mine.py", tmp_path / "mine.py"

    def digest_on(address, gain, edit, shared=True):
        helper.write_text(f"GAIN = {gain}")
        file.write_text(f"{IMPORTING}# {edit}")
        sys.modules.pop(helper.stem, None)
        model = resolve(f"{file}:Mine")
        if not shared:
            helper.unlink()
        assert map_all(attrgetter("digest"), [model], stage="", cluster=address) == [model.digest]

    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=1, **local) as cluster:
        with pytest.raises(InputError, match=r"cannot load.* No module named 'gain_of_mine'"):
            digest_on(cluster.scheduler_address, 1, "first", shared=False)
        digest_on(cluster.scheduler_address, 1, "second")
        with pytest.raises(InputError, match="another version of a file"):
            digest_on(cluster.scheduler_address, 2, "third")
