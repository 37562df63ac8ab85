"""The options that choose a model and its parameters."""

from collections.abc import Callable
from typing import Any

import click

from lvoc.errors import InputError
from lvoc.models import BUILT_IN, DEFAULT_PRESET, PRESETS, Model, resolve
from lvoc.models.model import Spread

MODELS_HELP = f"{', '.join(BUILT_IN)}, or a model of your own as FILE.py:NAME."


def assignments(
    ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]
) -> dict[str, float]:
    """The callback of an option that takes NAME=NUMBER."""
    parameters = {}
    for text in texts:
        name, _, value = text.partition("=")
        try:
            parameters[name.strip()] = float(value)
        except ValueError:
            raise click.BadParameter(f"{text!r} is not NAME=NUMBER, as in prior_sd=0.5") from None
    return parameters


class ModelType(click.ParamType[Model]):
    """A built-in model's name or FILE.py:NAME, as a `Model`."""

    name = "model"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> Model:
        try:
            return resolve(value)
        except InputError as error:
            self.fail(str(error), param, ctx)


def _spread(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> Spread:
    if len(texts) != 1 or "=" in texts[0]:
        return assignments(ctx, param, texts)
    try:
        return texts[0] == "usual" or float(texts[0])
    except ValueError:
        raise click.BadParameter(f"{texts[0]!r} is not usual, a number or NAME=SD") from None


preset_option = click.option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    default=DEFAULT_PRESET,
    show_default=True,
    help="The parameter values to start from.",
)
set_option = click.option(
    "--set",
    "parameters",
    multiple=True,
    metavar="NAME=VALUE",
    callback=assignments,
    help="Change one parameter of the preset. Repeat it for others.",
)
spread_option = click.option(
    "--spread",
    multiple=True,
    metavar="usual|SHARE|NAME=SD",
    callback=_spread,
    help="Make the participants differ: by the model's usual SDs, by a share of each parameter's "
    "value such as 0.2, or by one parameter's SD. Repeat NAME=SD for others.",
)


def _priors(
    ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]
) -> dict[str, list[float]]:
    priors = {}
    for text in texts:
        name, _, numbers = text.partition("=")
        try:
            priors[name.strip()] = [float(number) for number in numbers.split(",")]
        except ValueError:
            raise click.BadParameter(
                f"{text!r} is not NAME=LOW,HIGH, as in threshold=1,4"
            ) from None
    return priors


def parameter_options(command: Callable[..., None]) -> Callable[..., None]:
    """--fix, --free and --prior, which reach the command as fixed, free and priors."""
    fix = click.option(
        "--fix",
        "--fixed",
        "fixed",
        metavar="NAME=NUMBER",
        multiple=True,
        callback=assignments,
        help="Hold a parameter at this value. Repeat it for several.",
    )
    free = click.option(
        "--free",
        metavar="NAME",
        multiple=True,
        help="Estimate this parameter too, such as effort_cost. Repeat it for several.",
    )
    prior = click.option(
        "--prior",
        "priors",
        metavar="NAME=LOW,HIGH",
        multiple=True,
        callback=_priors,
        help="Estimate a parameter between these bounds. A median and a spread may follow them.",
    )
    return fix(free(prior(command)))


particles_option = click.option(
    "--most-particles",
    type=int,
    help="The most particles for a likelihood that is an estimate (256). More are slower, and may "
    "help a fit that does not converge.",
)
