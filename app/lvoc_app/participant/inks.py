"""Whether a design's inks can be told apart, by their distance in Oklab (Ottosson, 2020)."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from lvoc.task.design import Design

# Black to white is 1, and a just noticeable difference about 0.02. Naming a colour from memory,
# on a screen that nobody has calibrated, needs several of those.
LEAST_INK_DISTANCE = 0.15
LEAST_LIGHTNESS_CONTRAST = 0.25

_RGB_TO_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_CONES_TO_LAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)


def oklab(color: str) -> NDArray[np.float64]:
    """The lightness and the two opponent axes of #rrggbb in sRGB."""
    rgb = np.array(list(bytes.fromhex(color[1:]))) / 255
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    lab: NDArray[np.float64] = _CONES_TO_LAB @ np.cbrt(_RGB_TO_CONES @ linear)
    return lab


def is_light(color: str) -> bool:
    return bool(oklab(color)[0] > 0.6)


def ink_warnings(design: Design) -> list[str]:
    """A sentence for each pair of inks that may be confused, and each that is hard to read."""
    inks = {color.name: oklab(color.ink) for color in design.colors}
    warnings = [
        f"The {one} and {other} inks may be confused: they are {distance:.2f} apart in Oklab, "
        f"and {LEAST_INK_DISTANCE} or more is advised."
        for one, other in combinations(inks, 2)
        if (distance := np.linalg.norm(inks[one] - inks[other])) < LEAST_INK_DISTANCE
    ]
    background = oklab(design.background)[0]
    return warnings + [
        f"The {name} ink is hard to read: it is nearly as light or as dark as the background."
        for name, ink in inks.items()
        if abs(ink[0] - background) < LEAST_LIGHTNESS_CONTRAST
    ]
