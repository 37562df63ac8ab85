"""The one scoring rule, on colour codes (places in `Design.colors`).

Plain arithmetic, so that the same lines serve single trials, arrays and compiled kernels.
"""

from typing import Any

NONE = -1  # no response (a time-out), no word (training) or no trial type (before transfer)
CHOICES = ("cn", "wr", "other", "timeout")
CN, WR, OTHER, TIMEOUT = range(4)

Codes = Any  # an int or an integer array


def choice_of(word: Codes, ink: Codes, response: Codes) -> Codes:
    """The place in `CHOICES` of what was done."""
    read = (response == word) & (response != NONE)
    return OTHER + (response == NONE) - (OTHER - CN) * (response == ink) - (OTHER - WR) * read


def points_for(
    word: Codes, ink: Codes, cn_pays: Codes, stake: Codes, response: Codes, payable: Codes
) -> Codes:
    """The stake if the trial is payable and the response is the paying task's, else 0."""
    return stake * payable * (response == word + (ink - word) * cn_pays)
