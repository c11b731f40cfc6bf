from contextlib import closing

from swarm_assets.defs.measuring.reporter import Reporter
from swarm_assets.measuring.experiments import load_experiment
from swarm_assets.report.page import compose_report
from swarm_assets.store.database import publishing


def test_a_draft_gives_way_to_later_results_and_matches_a_report_made_here(measured):
    experiment = load_experiment(measured, "lab")
    with closing(Reporter(measured)) as reporter:
        reporter.start()
        reporter.draft(experiment)
        assert "cracked agar" not in reporter.report(experiment).page
        with publishing(measured) as database:
            database.session.execute("UPDATE plates SET excluded = 'cracked agar' WHERE rowid = 0")
        report = reporter.report(experiment)
    assert "cracked agar" in report.page
    assert report == compose_report(measured, experiment)
