"""Agents by name: any model, or an agent's class in a researcher's file."""

import inspect
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from lvoc.errors import InputError
from lvoc.models import DEFAULT_PRESET, Model, ModelSource, resolve
from lvoc.models.catalogue import defined_in, read_source
from lvoc.models.model import Spread
from lvoc.models.seeds import seed_sequence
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
    return class_agents(Path(file), name, parameters)


def model_agents(
    model: ModelSource,
    preset: str = DEFAULT_PRESET,
    parameters: Mapping[str, float] | None = None,
    spread: Spread = None,
) -> MakeAgent:
    from lvoc.models.agents import ModelAgent, make_agent
    from lvoc.models.simulation import people

    own, given = resolve(model), parameters or {}
    own.values(1, given)
    # A mistake must show now, and not leave enrolled runs behind.
    make_agent(own, preset=preset, spread=spread, design=None, **given).respond("red", "blue")

    def make(setup: Setup, seed: int) -> Agent:
        root, colors = seed_sequence(seed), [color.name for color in setup.colors]
        values, cues = people(own, 1, root, preset, spread, given), setup.cues
        return ModelAgent(own, values, np.random.default_rng(root), colors, cues, setup.deadline_ms)

    make.__name__ = own.name
    return make


def class_agents(file: Path, name: str, parameters: Mapping[str, float]) -> MakeAgent:
    """The class is called with the setup, a seed and the parameters."""
    found = defined_in(*read_source(file), name)
    if not all(hasattr(found, method) for method in ("respond", "learn")):
        raise InputError(f"{file} has no class {name} with the methods respond and learn.")
    try:
        inspect.signature(found).bind("setup", "seed", **parameters)
    except TypeError as error:
        arguments = ", ".join(["setup", "seed", *parameters])
        raise InputError(f"{name} cannot be called as {name}({arguments}): {error}") from None
    return partial(found, **parameters)
