"""The cues that a stimulus can carry beside its ink and its word."""

from typing import Literal, NamedTuple, get_args

Font = Literal["plain", "italic", "outline", "spaced", "serif"]
Frame = Literal["none", "box", "oval", "diamond", "brackets", "underline"]
Position = Literal["center", "left", "right", "above", "below"]

# A stimulus that says nothing of a cue has its first level.
LOOKS: dict[str, tuple[str, ...]] = {
    "font": get_args(Font),
    "frame": get_args(Frame),
    "position": get_args(Position),
}
CUE_FIELDS = ("cue1", "cue2")  # of a schedule, in the order of a design's cues
MOST_LEVELS = 4


class Cue(NamedTuple):
    name: str
    levels: tuple[str, ...]  # a level's code is its place here
