"""What a browser or an agent sends and gets. The OpenAPI document is generated from these."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from lvoc.task.design import Color
from lvoc_app.studies.questionnaires import LONGEST_ANSWER, MOST_ITEMS
from lvoc_app.studies.recruiting import ID_PATTERN, Ending

MOST_RESPONSES = 2000

Short = Annotated[str, StringConstraints(max_length=200)]
Parameters = Annotated[
    dict[Short, Annotated[str, StringConstraints(max_length=500)]],
    Field(max_length=30, description="The query parameters of the link that was followed."),
]
Milliseconds = Annotated[float, Field(ge=0, le=1e10)]
Pixels = Annotated[int, Field(ge=0, le=100_000)]
Kind = Literal["live", "pilot", "agent"]
Id = Annotated[str, StringConstraints(pattern=f"^{ID_PATTERN}$")]


class Sent(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Arrival(Sent):
    parameters: Parameters = {}
    ticket: Annotated[str, StringConstraints(max_length=1000)] | None = Field(
        None, description="From a pilot link or a lab station."
    )
    visit: Annotated[str, StringConstraints(min_length=16, max_length=128)] | None = Field(
        None, description="Random, and the same after a reload, so that leaving is counted once."
    )


class Enrolment(Arrival):
    consent: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")] | None = Field(
        None, description="The SHA-256 of the consent text agreed to. People must send it."
    )
    agent: Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_.-]{0,39}$")] | None = (
        Field(None, description="An agent's model. It needs the X-Agent-Key header.")
    )


class Leaving(Arrival):
    reason: Literal["declined", "phone", "color_blindness", "keyboard", "full"]


class Identity(Sent):
    """Who a run was. The server forgets it at a withdrawal, but a return address may need it."""

    kind: Kind = "live"
    participant: Id | None = None
    recruiter_id: Id | None = None


NOBODY = Identity()


class Response(Sent):
    block: int = Field(ge=1, le=100)
    position: int = Field(ge=0, le=MOST_RESPONSES, description="In the block, from 0.")
    key: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9]{1,20}$")] | None = Field(
        description="KeyboardEvent.code, or null for a time-out."
    )
    rt_ms: Milliseconds | None = Field(description="Null for a time-out.")
    reshown: bool = False
    hidden: bool = False
    trusted: bool = True
    onset_ms: Milliseconds | None = None
    frame_ms: Milliseconds | None = None
    dropped_frames: int = Field(0, ge=0, le=10**9)


class Responses(Sent):
    responses: list[Response] = Field(
        min_length=1,
        max_length=MOST_RESPONSES,
        fail_fast=True,
        description="Every response that the server has not yet acknowledged.",
    )


class Environment(Sent):
    browser: Annotated[str, StringConstraints(max_length=500)] | None = None
    screen_width: Pixels | None = None
    screen_height: Pixels | None = None
    pixel_ratio: Annotated[float, Field(ge=0, le=100)] | None = None
    frame_ms: Milliseconds | None = None
    clock_step_ms: Milliseconds | None = None
    storage: bool | None = Field(None, description="Whether the browser lets the queue be stored.")
    webdriver: bool | None = None


class Demographics(Sent):
    age: Annotated[int, Field(ge=0, le=120)] | None = None
    gender: Literal["female", "male", "nonbinary", "other"] | None = None
    handedness: Literal["left", "right", "both"] | None = None
    first_language: Short | None = None


class Details(Sent):
    """What is given is stored; what is left out stays as it was."""

    environment: Environment | None = None
    quiz_attempts: Annotated[int, Field(ge=1, le=1000)] | None = None
    demographics: Demographics | None = None
    agent_parameters: (
        Annotated[dict[Short, bool | int | float | Short], Field(max_length=200)] | None
    ) = None
    agent_seed: Annotated[int, Field(ge=0, lt=2**63)] | None = None


class Answers(Sent):
    questionnaire: Short
    answers: dict[Short, int | float | Annotated[str, Field(max_length=LONGEST_ANSWER)] | None] = (
        Field(max_length=MOST_ITEMS, description="By item; one that was skipped may be left out.")
    )


class AnswerReceipt(BaseModel):
    """The questionnaire's answers are on disk."""

    conflict: bool = Field(description="Whether other answers were stored before, which stand.")


class Farewell(BaseModel):
    ending: Ending
    reason: str | None = Field(description="Why someone was screened out, or a run cut short.")
    code: str
    url: str | None = Field(description="Where the recruiter takes people back.")
    erased: bool | None = Field(
        None, description="After a withdrawal, whether the server's last copy is gone."
    )


class Admission(BaseModel):
    """Someone may go on to consent unless one of the last three is set."""

    kind: str
    recruiter_id: str | None
    earlier: Literal["active", "ended", "withdrawn"] | None = Field(
        description="The state of the run that this ID has had."
    )
    opens_at: float | None = Field(
        None, description="When the delay after an earlier study ends, in seconds since 1970."
    )
    farewell: Farewell | None = None


class Setup(BaseModel):
    """The part of the design that a participant may know."""

    colors: tuple[Color, ...]
    key_map: dict[str, str] = Field(description="KeyboardEvent.code to colour, left to right.")
    cues: dict[str, tuple[str, ...]] = Field({}, description="Each further cue's levels.")
    parts: list[str] = Field(description="The phase of each block, with training named once.")
    background: str
    font: str
    font_px: int
    deadline_ms: int
    feedback_ms: int
    blank_ms: int
    blank_jitter_ms: int = 0
    training_correct_ms: int
    training_wrong_ms: int


class Stimulus(BaseModel):
    word: str | None = Field(description="Null in training, which shows XXXXX.")
    ink: str
    answer: str | None = Field(
        description="The colour whose key pays, for instant feedback. Null if none does this time."
    )
    stake: int
    cues: dict[str, str] | None = Field(None, description="Each further cue's level.")
    jitter_ms: int | None = Field(None, description="Added to the blank before the stimulus.")


class Block(BaseModel):
    number: int = Field(description="From 1. A training block's number is its round.")
    phase: str
    part: int = Field(description="Its place in setup.parts.")
    saved: int = Field(description="The trials stored, and so the position to go on from.")
    trials: list[Stimulus]


class RunState(BaseModel):
    participant: str
    kind: Kind
    recruiter_id: str | None
    session: int = Field(description="A tab that holds a lower number has been taken over.")
    setup: Setup
    phase_points: dict[str, int] | None = Field(
        description="Null for a re-entry link while the study is blind, as is the bonus."
    )
    bonus: str | None = Field(description="The bonus so far, where the study pays one.")
    quiz_attempts: int | None
    has_demographics: bool
    questionnaires: list[str] = Field(description="Those that are due and not yet answered.")
    block: Block | None = Field(description="Null once the run has ended.")


class Status(BaseModel):
    run: RunState | None = Field(description="Null if turned away or withdrawn.")
    farewell: Farewell | None = Field(description="Given once every trial and answer is stored.")


class Receipt(BaseModel):
    """Everything that was sent is on disk."""

    block: int = Field(description="The current block; it moves on when one is complete.")
    saved: int
    ended: bool
    session: int
    conflicts: int = Field(description="Responses that differ from stored ones, which stand.")


class StudyListing(BaseModel):
    name: str
    state: Literal["draft", "open", "closed"]


class Studies(BaseModel):
    studies: list[StudyListing]
