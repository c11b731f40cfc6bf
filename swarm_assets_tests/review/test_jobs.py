from functools import partial

from swarm_assets.review.jobs import Jobs


def interrupted_once(mark, report):
    if not mark.exists():
        mark.touch()
        raise KeyboardInterrupt
    return "done"


def test_a_run_that_ctrl_c_reached_is_made_again_on_closing(tmp_path):
    jobs = Jobs()
    jobs.request("trial", partial(interrupted_once, tmp_path / "mark"))
    assert jobs.finish() == []
    assert jobs["trial"].outcome == "done"
