"""One stimulus as a small picture, for pages that explain a design."""

from collections.abc import Mapping

from markupsafe import Markup

from lvoc.task.design import Design

SIZE = 15  # of the lettering, in pixels
FRAME_COLOR = "#80858d"
_SERIF = "Georgia, 'Times New Roman', serif"
_FONTS = {
    "italic": {"font-family": _SERIF, "font-style": "italic", "font-weight": "normal"},
    "serif": {"font-family": _SERIF},
    "spaced": {"font-family": "'Courier New', monospace", "letter-spacing": "3"},
}
_OFFSETS = {"left": (-1, 0), "right": (1, 0), "above": (0, -1), "below": (0, 1)}
_SVG = Markup(
    '<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{label}" width="{width}" '
    'height="{height}"><rect width="{width}" height="{height}" rx="4" fill="{background}"/>'
    '<g transform="translate({x} {y})"><path d="{frame}" fill="none" stroke="{grey}" '
    'stroke-width="1.5"/><text text-anchor="middle" dy="0.35em" {lettering}>{text}</text></g></svg>'
)


def stimulus_svg(
    design: Design, word: str, ink: str, cues: Mapping[str, str] | None = None
) -> Markup:
    """`word` and `ink` are colours' names, and `cues` gives each cue's level."""
    cues, colors = cues or {}, {color.name: color for color in design.colors}
    lettering = {"font-family": design.font, "font-size": str(SIZE), "font-weight": "bold"}
    lettering |= {"fill": colors[ink].ink} | _FONTS.get(cues.get("font", ""), {})
    if cues.get("font") == "outline":
        lettering |= {"fill": "none", "stroke": colors[ink].ink, "stroke-width": "0.7"}
    x = round(SIZE * (0.42 * max(len(color.word) for color in design.colors) + 0.3))
    y = round(0.8 * SIZE)
    margin = (round(0.35 * x), round(1.3 * y)) if "frame" in cues else (2, 2)
    reach = (2 * SIZE, SIZE) if "position" in cues else (0, 0)
    across, down = x + margin[0] + reach[0], y + margin[1] + reach[1]
    right, below = _OFFSETS.get(cues.get("position", ""), (0, 0))
    looks = "".join(f", {cue} {level}" for cue, level in cues.items())
    return _SVG.format(
        label=f"{colors[word].word} in {ink}{looks}",
        width=2 * across,
        height=2 * down,
        background=design.background,
        x=across + right * reach[0],
        y=down + below * reach[1],
        frame=_frame(cues.get("frame", ""), x, y),
        grey=FRAME_COLOR,
        lettering=Markup(" ").join(Markup('{}="{}"').format(*pair) for pair in lettering.items()),
        text=colors[word].word,
    )


def _frame(name: str, x: int, y: int) -> str:
    """A path around a word that reaches `x` and `y` from its centre."""
    wide, tall = round(1.15 * x), round(1.6 * y)
    return {
        "box": f"M{-x} {-y}H{x}V{y}H{-x}Z",
        "oval": f"M{-wide} 0A{wide} {tall} 0 0 0 {wide} 0A{wide} {tall} 0 0 0 {-wide} 0",
        "diamond": f"M{-1.3 * x:g} 0L0 {-2.2 * y:g}L{1.3 * x:g} 0L0 {2.2 * y:g}Z",
        "brackets": f"M{6 - x} {-y}H{-x}V{y}h6M{x - 6} {-y}H{x}V{y}h-6",
        "underline": f"M{-x} {0.8 * y:g}H{x}",
    }.get(name, "")
