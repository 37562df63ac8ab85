"""Which models the server fits to a study's runs."""

from collections.abc import Iterable, Sequence
from typing import Any

from lvoc.errors import InputError
from lvoc.models import DEFAULT_MODELS, Model, resolve
from lvoc.task.plan import Plan


def models_for(plan: Plan, own_models: Sequence[str]) -> list[Model]:
    """The plan's and then the server's own, or else its own and the defaults. The first leads."""
    own = [resolve(source) for source in own_models]
    try:
        named = [resolve(name, among=own) for name in plan.models or DEFAULT_MODELS]
    except InputError as error:
        raise InputError(
            f"The study's plan names a model that this server lacks: {error}. "
            "If it is your own, start the server with --model FILE.py:NAME."
        ) from None
    ordered = named + own if plan.models else own + named
    return list({model.name: model for model in ordered}.values())


def descriptions(models: Iterable[Model]) -> dict[str, dict[str, Any]]:
    """What a stored fit says of its models, since web workers never run a researcher's file."""
    return {
        model.name: {
            "title": model.title,
            "digest": model.digest,
            "parameters": {name: model.parameter(name).meaning for name in model.fitted},
        }
        for model in models
    }


def is_fitted_with(result: dict[str, Any], models: Sequence[Model]) -> bool:
    """Whether a run's stored fits lead with the first of these, and have all as they now are."""
    names, described = [fit["model"] for fit in result["fits"]], result.get("models", {})
    return names[0] == models[0].name and all(
        model.name in names and described.get(model.name, {}).get("digest") in (None, model.digest)
        for model in models
    )
