import pytest

from lvoc import compiled


def doubled(number):
    return 2 * number


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda old: b"", lambda old: old[:40], lambda old: old[:-200] + bytes(100) + old[-100:]],
    ids=["emptied", "cut", "overwritten"],
)
def test_a_damaged_cache_is_built_again(tmp_path, monkeypatch, suffix, damage):
    def is_loaded():
        fresh = compiled.kernel(doubled)
        assert fresh(21) == 42
        return bool(fresh.stats.cache_hits)

    monkeypatch.setattr(compiled, "_folder", lambda module: tmp_path)
    assert [is_loaded(), is_loaded()] == [False, True]
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert [is_loaded(), is_loaded()] == [False, True]
