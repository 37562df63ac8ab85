"""How every figure looks, and how it is saved. Nothing here touches pyplot or its state."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from lvoc.errors import InputError
from lvoc.files import written_whole

# Okabe and Ito's colours, which stay apart under each kind of colour blindness.
BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PURPLE, SKY, INK, GREY = "#cc79a7", "#56b4e9", "#1a1a1a", "#6b6b6b"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
MARKERS = "os^DvP"


class _TypeColors(dict[str, str]):
    def __missing__(self, trial_type: str) -> str:
        """A design's own trial types share a colour where each has its own panel."""
        return SKY


TYPE_COLORS = _TypeColors(
    both=VERMILION,
    neither=PURPLE,
    either=BLUE,
    either_color=BLUE,
    either_word=SKY,
    wr_control=ORANGE,
    cn_control=GREEN,
)
COLUMN_INCHES, PAGE_INCHES = 3.4, 7.0  # a journal's one and two columns

_STYLE: Any = {
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "font.size": 8,
    "text.parse_math": False,  # an ID with dollar signs stays text
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.7,
    "axes.prop_cycle": cycler(color=PALETTE),
    "figure.labelsize": 8,
    "figure.titlesize": 9,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "errorbar.capsize": 2,
    "legend.frameon": False,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "lvoc",
}
# Without dates, the same figure is the same bytes.
_METADATA: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_LOCK = threading.RLock()


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the house style, one thread at a time, since matplotlib's settings are global.

    Decorate each figure's function with `@styled()`.
    """
    with _LOCK, matplotlib.rc_context(_STYLE):
        yield


class _ShownFigure(Figure):
    """A notebook draws a plain Figure only once pyplot has been loaded."""

    def _repr_svg_(self) -> str:
        return rendered(self).decode()


def new_figure(
    width: float = PAGE_INCHES, height: float = 2.6, *, simulated: bool = False
) -> Figure:
    """An empty figure, in inches; simulated data is marked in a strip along the top."""
    figure = _ShownFigure(figsize=(width, height), layout="constrained")
    if simulated:
        strip = 0.16 / height
        figure.set_layout_engine("constrained", rect=(0, 0, 1, 1 - strip))
        mark = {"color": GREY, "style": "italic", "size": 7, "ha": "right", "va": "center"}
        figure.text(1 - 0.06 / width, 1 - 0.6 * strip, "Simulated data", mark)
    return figure


def rendered(figure: Figure, form: str = "svg") -> bytes:
    """The figure as the bytes of an svg, pdf or png file."""
    file = io.BytesIO()
    with styled():
        figure.savefig(file, format=form, metadata=_METADATA.get(form))
    return file.getvalue()


def save_figure(figure: Figure, path: Path | str) -> None:
    """Write the figure in the form that the path's suffix names."""
    path = Path(path).expanduser()
    if (
        form := path.suffix.removeprefix(".").lower()
    ) not in figure.canvas.get_supported_filetypes():
        raise InputError(f"{path.name} needs a suffix that names a format, such as .svg or .pdf")
    with written_whole(path) as scratch:
        scratch.write_bytes(rendered(figure, form))
