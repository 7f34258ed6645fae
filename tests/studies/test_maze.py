import numpy as np
import pandas as pd
import pytest

import animatry
from animatry import Experiment
from animatry.studies import experiment_file, study_of
from animatry.studies.maze import claims
from animatry.studies.maze.evidence import PUBLISHED, outcomes

SPREAD = (np.arange(40) - 19.5) / np.arange(40).std(ddof=1)


def verdicts(published):
    runs = pd.concat(
        pd.DataFrame(
            {
                "condition": name,
                "solved": np.arange(40) < paper.solved,
                "evaluations": paper.evaluations + paper.deviation * SPREAD,
                "connections": paper.connections * (1 + SPREAD / 2),
            }
        )
        for name, paper in published.items()
    )
    return {claim.id: claim.verdict for claim in claims.judge(runs, 0.8, 0.25)}


def test_the_papers_own_figures_pass_every_claim():
    assert list(verdicts(PUBLISHED).values()) == ["reproduced"] * 7


def test_figures_without_the_effects_fail_every_claim():
    alike = dict.fromkeys(PUBLISHED, PUBLISHED["medium-novelty"]._replace(solved=20))
    alike["hard-objective"] = alike["hard-objective"]._replace(solved=40)
    assert list(verdicts(alike).values()) == ["not reproduced"] * 7


def test_a_lead_is_uncertain_even_when_all_runs_agree():
    every, none = pd.Series([True] * 2), pd.Series([False] * 2)
    assert claims.lead(every, none).low < 0
    edge = 1 - 0.025**0.5  # the exact bound on 0 of 2
    assert claims.lead(none, none) == pytest.approx((0, -edge, edge))


def test_the_searches_differ_only_in_their_selection():
    experiment = Experiment.load(experiment_file("maze"))
    conditions = list(experiment.conditions.values())
    first = conditions[0]
    assert all((c.optimiser, c.protocol) == (first.optimiser, first.protocol) for c in conditions)
    assert [c.selection.name for c in conditions] == ["novelty", "fitness", "random"] * 2
    assert first.optimiser.population * first.protocol.generations == 500_000
    assert study_of(experiment.study).least_generations == first.protocol.generations


def test_a_run_stops_when_solved_and_every_genome_counts(tmp_path):
    # This goal is just ahead of the medium maze's start, and far from the hard one's.
    small = {"task.goal": [45, 22], "generations": 3, "runs": 1, "optimiser.population": 40}
    (results,) = animatry.reproduce(
        "maze", tmp_path, small | {"seed": 1000}, workers=1, report=False
    )
    runs = outcomes(results)
    assert runs["solved"].tolist() == [True] * 3 + [False] * 3
    assert runs["solved"].tolist() == (results.champions["solved"] == 1).tolist()
    assert runs["evaluations"].tolist() == (40 * results.runs["generations"]).tolist()
    assert runs["evaluations"].tolist()[2:4] == [40, 120]
    table, *plates = study_of(results.manifest.study).findings(results).exhibits
    assert table.rows["solved"].tolist() == [1, 1, 1, 0, 0, 0]
    assert [len(plate.draw().axes) for plate in plates] == [2, 6]
    drawn = plates[1].numbers().query("condition == 'hard-novelty' and part == 'endings'")
    assert drawn["x"].tolist() == results.behaviours("hard-novelty")["x"].tolist()


def test_runs_that_stop_at_ended_unsolved_are_not_failures(tmp_path):
    # As in a larger maze, where closeness starts from more than stop_at.
    small = {"task.goal": [45, 22], "generations": 3, "runs": 1, "optimiser.population": 40}
    (results,) = animatry.reproduce(
        "maze", tmp_path, small | {"seed": 1000, "stop_at": 1}, workers=1, report=False
    )
    findings = study_of(results.manifest.study).findings(results)
    assert not findings.claims
    assert "stop_at ended 3 of 6" in findings.remarks[0]
