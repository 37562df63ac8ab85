"""Every column of the trial table, declared once; the codebook and the docs come from here."""

from typing import Literal, NamedTuple

from lvoc.task.design import Design

KINDS = ("live", "pilot", "agent", "simulated", "imported")


class Column(NamedTuple):
    name: str
    dtype: Literal["category", "int64", "Int64", "float64", "str"]  # Int64 may be empty
    meaning: str
    private: bool = False  # a clock time or free text, which an archive for sharing leaves out


CORE = (
    Column("participant", "category", "The anonymous ID of one person's run through the study."),
    Column(
        "kind",
        "category",
        "Who played: live or pilot (a person), agent (a simulated player on the server), "
        "simulated (a simulation without the server), or imported (the file did not say).",
    ),
    Column(
        "group",
        "int64",
        "The participant's group, as the level of what the design varies. In the paper's design "
        "it is the percentage of transfer trials that are EITHER trials.",
    ),
    Column(
        "phase",
        "category",
        "training, or the name of one of the design's blocks. The paper's are mapping_color, "
        "mapping_word and transfer.",
    ),
    Column(
        "trial",
        "int64",
        "The trial's number, from 1 through all rewarded phases. Training is numbered separately.",
    ),
    Column(
        "phase_trial",
        "int64",
        "The trial's number within its phase, from 1. It runs on through repeats of the training.",
    ),
    Column(
        "trial_type",
        "category",
        "The design's name for this kind of trial, if it has one. The paper's transfer phase has "
        "both, neither, either_color, either_word, wr_control and cn_control.",
    ),
    Column("word", "category", "The colour that the word names; empty in training."),
    Column("ink", "category", "The colour that the word is printed in."),
    Column(
        "rewarded_task",
        "category",
        "The task that pays: cn (colour naming) or wr (word reading); empty in training.",
    ),
    Column("stake", "int64", "The points on offer."),
    Column("response", "category", "The colour of the key pressed; empty if time ran out."),
    Column(
        "rt_ms",
        "float64",
        "The response time in milliseconds, from the stimulus to the key; empty if time ran out.",
    ),
    Column(
        "choice",
        "category",
        "What was done: cn (the ink's key), wr (the word's key), other (any other key) or timeout.",
    ),
    Column("points", "int64", "The points earned."),
    Column(
        "goal_consistent",
        "Int64",
        "1 if the choice is the task that pays, and 0 if it is the other task, which counts as an "
        "error. It is empty for other keys, time-outs and training.",
    ),
)

# A table has each of these only if its design makes use of it.
DESIGNED = (
    Column("font", "category", "The stimulus's lettering; empty in training."),
    Column("frame", "category", "What was drawn around the word; empty in training."),
    Column("position", "category", "Where on the screen the word was; empty in training."),
    Column(
        "payable",
        "int64",
        "1 if the right answer paid on this trial, and 0 if by chance it did not.",
    ),
    Column("jitter_ms", "int64", "The random time added to the blank before the stimulus."),
    Column(
        "level",
        "int64",
        "The block's level of what the design varies, or the group if the block has none.",
    ),
    Column(
        "design",
        "category",
        "The whole design as JSON, on the first trial of each phase, so that lvoc can read the "
        "table without the study file.",
    ),
)

SIMULATION = (
    Column("control", "float64", "The simulated control signal, from 0 (WR) to 1 (CN)."),
    Column("drift", "float64", "The simulated drift toward the ink's response."),
)

# What a model or a reward rate needs of the design and cannot see in the trials themselves.
TIMING = (
    Column("deadline_ms", "int64", "The study's time limit on a rewarded trial."),
    Column("feedback_ms", "int64", "The study's duration of feedback on a rewarded trial."),
    Column("blank_ms", "int64", "The study's blank between two trials."),
)

EXPORT = (
    Column("study", "category", "The study's short name."),
    Column("plan", "category", "The study's alpha, and what else of its plan is not the default."),
    Column("run_state", "category", "active, finished or screened_out."),
    Column(
        "exclusion",
        "category",
        "Empty if included; rule (left out by the study's plan), manual (left out by a "
        "researcher), or restored (kept by a researcher against the plan).",
    ),
    Column("block", "int64", "The number of the stretch of trials between two breaks, from 1."),
    Column("key", "category", "The key's position (KeyboardEvent.code); empty on a time-out."),
    Column(
        "reshown",
        "int64",
        "1 if the stimulus was shown again after a reload or a hidden tab. Models learn from "
        "the trial, but its RT is not analysed.",
    ),
    Column("hidden", "int64", "1 if the tab was hidden or lost the focus during the trial."),
    Column("trusted", "int64", "0 if a script, not the keyboard, made the key event."),
    Column("onset_ms", "float64", "The stimulus's onset on the page's clock; a reload resets it."),
    Column("frame_ms", "float64", "The display's frame period, as measured around the trial."),
    Column("dropped_frames", "int64", "Frames that came late while the stimulus was shown."),
    Column("saved_at", "str", "When the server stored the trial (ISO 8601, UTC).", private=True),
)

MINIMAL = ("participant", "group", "trial", "word", "ink", "response", "rt_ms")
COLUMNS = {column.name: column for column in (*CORE, *DESIGNED, *SIMULATION, *TIMING, *EXPORT)}


def columns_for(design: Design) -> tuple[Column, ...]:
    """The columns that a design adds to the core."""
    used = {cue.name: True for cue in design.cues} | {
        "payable": design.probabilistic,
        "jitter_ms": design.blank_jitter_ms > 0,
        "level": design.varies_within,
        "design": design.is_extended,
    }
    return tuple(column for column in DESIGNED if used.get(column.name))
