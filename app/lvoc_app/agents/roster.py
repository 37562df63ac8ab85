"""Agents by name: any model, or an agent's class in a researcher's file."""

import inspect
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from lvoc.errors import InputError
from lvoc.models import DEFAULT_PRESET, Model, ModelSource, resolve
from lvoc.models.catalogue import defined_in, read_source
from lvoc.models.model import Spread
from lvoc.task.design import PAPER
from lvoc_app.agents.player import Agent, MakeAgent
from lvoc_app.runs.messages import Setup


def agents_named(
    source: str, preset: str, parameters: Mapping[str, float], spread: Spread
) -> MakeAgent:
    """The agents of a built-in model's name, or of FILE.py:NAME."""
    file, _, name = source.rpartition(":")
    found = defined_in(*read_source(Path(file)), name) if file else Model
    if issubclass(found if isinstance(found, type) else type(found), Model):
        return model_agents(source, preset, parameters, spread)
    if spread:
        raise InputError(f"{name} is not a lvoc.Model, so its parameters have no spread.")
    if not all(hasattr(found, method) for method in ("respond", "learn")):
        raise InputError(f"{file} has no class {name} with the methods respond and learn.")
    return _class_agents(found, name, parameters)


def model_agents(
    model: ModelSource,
    preset: str = DEFAULT_PRESET,
    parameters: Mapping[str, float] | None = None,
    spread: Spread = None,
) -> MakeAgent:
    from lvoc.models.agents import ModelAgent

    own = resolve(model)
    agent = partial(ModelAgent, own, preset=preset, spread=spread, parameters=parameters)
    trial_run = agent()  # a mistake must show now, and not leave enrolled runs behind
    trial_run.respond(PAPER.color_names[0], PAPER.color_names[1])

    def make(setup: Setup, seed: int) -> Agent:
        return agent(seed, [color.name for color in setup.colors], setup.cues, setup.deadline_ms)

    make.__name__ = own.name
    return make


def _class_agents(found: Any, name: str, parameters: Mapping[str, float]) -> MakeAgent:
    """The class is called with the setup, a seed and the parameters."""
    try:
        inspect.signature(found).bind("setup", "seed", **parameters)
    except TypeError as error:
        arguments = ", ".join(["setup", "seed", *parameters])
        raise InputError(f"{name} cannot be called as {name}({arguments}): {error}") from None
    return partial(found, **parameters)
