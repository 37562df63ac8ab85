import lvoc
from lvoc.figures import behavior
from lvoc.task.outcomes import error_rates
from lvoc_app.database.derived import queue
from lvoc_app.exports.selection import select_runs
from lvoc_app.exports.tables import whole_table
from lvoc_app.jobs import overview
from lvoc_app.studies.store import study_named
from tests.jobs.working import act_on, do_jobs, play_agents
from tests.serving import exclude


def test_the_figure_shows_the_included_runs_and_reads_each_once(http, database, monkeypatch):
    drawn, read, draw, trials_of = [], [], behavior.error_rate_figure, overview.trials_of

    def drawing(data, *model, design):
        drawn.append(data)
        return draw(data[:0])

    def reading(connection, study, batch):
        read.extend(run.id for run in batch)
        return trials_of(connection, study, batch)

    monkeypatch.setattr(behavior, "error_rate_figure", drawing)
    monkeypatch.setattr(overview, "trials_of", reading)

    def redraw():
        with database.writing() as connection:
            queue(connection, "overview", "overview", study_id=1, kind="agent")
        do_jobs(database, "overview")

    first, _ = play_agents(http, 2)
    redraw()
    play_agents(http, 1, seed=2)
    act_on(database, exclude, first.participant, "fell asleep")
    redraw()
    with database.reading() as connection:
        everyone = select_runs(connection, study_named(connection, "stroop"), "agent")
        expected = error_rates(lvoc.read_trials(whole_table(connection, everyone, "trials")))
    cells = ["kind", "group", "trial_type", "error_rate"]
    assert expected["participant"].nunique() == 2
    assert sorted(drawn[-1][cells].to_numpy().tolist()) == sorted(
        expected[cells].to_numpy().tolist()
    )
    assert read == [1, 2, 3]
