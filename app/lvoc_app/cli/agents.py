"""lvoc agents: play simulated participants against a server."""

import click

from lvoc.models.model import Spread
from lvoc_app.cli.model_options import MODELS_HELP, preset_option, set_option, spread_option


@click.command("agents")
@click.argument("url")
@click.option(
    "-n",
    "count",
    type=click.IntRange(1, 100_000),
    default=30,
    show_default=True,
    help="Runs to play, over all groups.",
)
@click.option(
    "--model",
    default="lvoc",
    show_default=True,
    help=f"{MODELS_HELP} NAME may also be an agent's class.",
)
@preset_option
@set_option
@spread_option
@click.option("--study", metavar="NAME", help="The study's name, if several are open.")
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    help="Fixes the agents' own chance. The server draws each run's group and schedule anew.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1, 1000),
    default=4,
    show_default=True,
    help="Agents that play at once.",
)
@click.option(
    "--trial-by-trial", is_flag=True, help="Save each trial as a browser does, not each block."
)
def command(
    url: str,
    count: int,
    model: str,
    preset: str,
    parameters: dict[str, float],
    spread: Spread,
    study: str | None,
    seed: int | None,
    concurrency: int,
    trial_by_trial: bool,
) -> None:
    """Play simulated participants against the server whose base address is URL.

    Set LVOC_AGENT_KEY to the server's agent key, which the admin pages show under Export. If the
    server goes away, the agents wait for it.
    """
    from lvoc_app.agents import play
    from lvoc_app.agents.roster import agents_named
    from lvoc_app.cli.display import progress_display

    make_agent = agents_named(model, preset, parameters, spread)
    with progress_display("Connecting") as progress:
        played = play(
            url,
            make_agent,
            count,
            name=model.rpartition(":")[2],
            study=study,
            seed=seed,
            concurrency=concurrency,
            trial_by_trial=trial_by_trial,
            progress=progress,
        )
    finished = [run.points for run in played if run.ending == "finished"]
    summary = f"{len(finished):,} of {count:,} simulated runs finished"
    if finished:
        summary += f", with {sum(finished) / len(finished):,.0f} points on average"
    if len(finished) < count:
        summary += f"; {count - len(finished):,} failed training"
    click.echo(f"{summary}. See them at {url.rstrip('/')}/admin, or with lvoc export --kind agent.")
