import pytest

from lvoc.task.design import PAPER
from lvoc_app.participant.inks import ink_warnings, oklab


def with_ink(name, ink):
    colors = [color.changed(ink=ink) if color.name == name else color for color in PAPER.colors]
    return PAPER.changed(colors=colors)


def test_oklab_of_white_and_red():
    assert oklab("#ffffff") == pytest.approx([1, 0, 0], abs=1e-4)
    assert oklab("#ff0000") == pytest.approx([0.628, 0.2249, 0.1258], abs=1e-4)


def test_the_default_inks_are_far_enough_apart():
    assert ink_warnings(PAPER) == []


def test_close_and_faint_inks_are_named():
    (close,) = ink_warnings(with_ink("orange", "#ff4500"))
    assert "red and orange" in close
    (faint,) = ink_warnings(with_ink("blue", "#000080"))
    assert "blue ink is hard to read" in faint
