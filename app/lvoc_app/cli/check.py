"""lvoc check: run the checks that every model must pass."""

import click

from lvoc.models import Model
from lvoc_app.cli.display import progress_display
from lvoc_app.cli.model_options import ModelType, set_option
from lvoc_app.cli.options import seed_option


@click.command("check")
@click.argument("model", type=ModelType())
@set_option
@seed_option
def command(model: Model, parameters: dict[str, float], seed: int | None) -> None:
    """Check a model of your own, given as FILE.py:NAME.

    The model is compiled, simulated and scored, and its likelihood is compared with its
    simulator. The built-in models pass the same checks.
    """
    model.values(1, parameters)  # a name such as seed would pass for an argument
    with progress_display("Compiling the model") as progress:
        from lvoc.models.checks import check_model

        passed = check_model(model, seed or 0, progress=progress, **parameters)
    likelihood = "exact" if model.exact else "estimated with particles, since its state is hidden"
    click.echo(f"{model.name} passes every check. Its likelihood is {likelihood}.")
    click.echo("\n".join(f"- {sentence}" for sentence in passed))
