import html
import re
import threading
import time

import pytest
from filelock import FileLock
from typer.testing import CliRunner

import animatry
from animatry.cli import app
from animatry.report import in_progress
from tests.conftest import contents, start_command

PARTIAL = "report-partial.html"
HOSTILE = "<script>alert(1)</script>"


def xor(out, stop=None, **changes):
    """Two runs of two conditions, stopped at a (condition, run, generation) if one is given."""
    settings = {"name": "xor", "task": "xor", "runs": 2, "generations": 6, "description": HOSTILE}
    settings |= {"grid": {"optimiser.population": [8, 16]}} | changes
    return animatry.run(
        animatry.Experiment(**settings),
        out,
        workers=1,
        report=False,
        progress=False,
        on_generation=stop and (lambda seen: (seen.condition, seen.run, seen.generation) == stop),
    )


def rows(page, section):
    part = page.partition(f'<section id="{section}">')[2].partition("</section>")[0]
    cells = (re.findall("<td.*?>(.*?)</td>", row) for row in re.findall("<tr><td.*", part))
    return [[re.sub("<.*?>", "", cell).strip() for cell in row] for row in cells]


def report_changing_nothing_else(folder):
    before = contents(folder.parent, "**/*")
    assert animatry.write_report(folder) == [folder / PARTIAL]
    after = contents(folder.parent, "**/*")
    assert after.keys() - before.keys() == {str(folder.relative_to(folder.parent) / PARTIAL)}
    assert before.items() <= after.items()
    return (folder / PARTIAL).read_text("utf-8")


def test_a_stopped_experiment_shows_each_run_until_it_finishes(tmp_path):
    so_far = xor(tmp_path, stop=("population=8", 1, 2))
    page = report_changing_nothing_else(so_far.folder)
    assert "This experiment is not finished: 2 of 4 runs are complete" in page
    assert [row[2:4] for row in rows(page, "runs")] == [
        ["6 of 6", "complete"],
        ["3 of 6", "unfinished"],
        ["6 of 6", "complete"],
        ["0 of 6", "unfinished"],
    ]
    assert [row[:3] for row in rows(page, "champions")] == [
        [champion.condition, "0", f"{champion.fitness:.3g}"]
        for champion in so_far.champions.itertuples()
    ]
    assert "may be unlike" in page
    assert HOSTILE not in page
    assert html.escape(HOSTILE) in page
    assert not (xor(tmp_path).folder / PARTIAL).exists()


def test_an_extension_leaves_the_finished_report_and_links_to_it(tmp_path):
    folder = xor(tmp_path).folder
    (folder / "report.html").write_text("the finished report")
    xor(tmp_path, stop=("population=8", 0, 7), generations=9)
    page = report_changing_nothing_else(folder)
    assert "This extension is not finished: 0 of 4" in page
    assert 'href="report.html"' in page
    assert [row[2] for row in rows(page, "runs")] == ["8 of 9", "6 of 9", "6 of 9", "6 of 9"]
    assert not rows(page, "champions")


def test_a_finished_report_can_be_made_while_an_extension_remains(tmp_path):
    folder = xor(tmp_path, grid={}).folder
    (page,) = animatry.write_report(folder)
    finished, tables = page.read_bytes(), contents(folder)
    page.unlink()
    xor(tmp_path, stop=("main", 0, 7), grid={}, generations=9)
    assert animatry.write_report(folder) == [page, folder / PARTIAL]
    assert (page.read_bytes(), contents(folder)) == (finished, tables)


def test_failed_runs_that_are_tried_again_are_in_progress(tmp_path, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr("animatry.experiment.store.arrays.Journal.append", None)
        with pytest.raises(ValueError, match="failed"):
            xor(tmp_path)
    (tmp_path / "xor/report.html").write_text("the report with the failures")
    folder = xor(tmp_path, stop=("population=8", 0, 2)).folder
    assert "not finished: 0 of 4" in report_changing_nothing_else(folder)
    assert len(xor(tmp_path).champions) == 4
    assert animatry.load(folder).extension is None


def test_a_study_with_nothing_stored_has_no_verdict(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("animatry.api.experiments.drive", interrupt)
    with pytest.raises(KeyboardInterrupt):
        animatry.reproduce("maze", tmp_path, quick=True, workers=1, progress=False)
    page = report_changing_nothing_else(tmp_path / "maze")
    assert "No generation has been stored yet" in page
    assert not re.search("reproduced|inconclusive", page.partition("<main>")[2])
    told = CliRunner().invoke(app, ["report", str(tmp_path)])
    assert told.output.startswith("Partial report")


def test_an_experiment_that_finishes_meanwhile_gets_its_real_report(tmp_path, monkeypatch):
    folder = xor(tmp_path, stop=("population=8", 0, 2)).folder
    monkeypatch.setattr(in_progress, "partial_page", lambda *_, **__: str(xor(tmp_path)))
    monkeypatch.setattr("animatry.api.reports.write_page", lambda folder: folder / "report.html")
    assert animatry.write_report(folder) == [folder / "report.html"]
    assert not (folder / PARTIAL).exists()


@pytest.mark.slow
def test_a_live_run_in_another_process_is_not_disturbed(tmp_path):
    file, folder = tmp_path / "live.toml", tmp_path / "live"
    file.write_text('task = "xor"\nruns = 1\ngenerations = 10_000_000\n')
    process = start_command("run", file, "--out", tmp_path, "--workers", 1)
    try:
        reached = []
        while len(set(reached)) < 2:
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.2)
            if not (folder / "runs/main-0/checkpoint.npz").exists():
                continue
            # Were the report to ask for the lock, it would wait for this one.
            with FileLock(folder / ".locks/folder.lock"):
                reporter = threading.Thread(target=animatry.write_report, args=[folder])
                reporter.start()
                reporter.join(120)
                assert not reporter.is_alive()
            ((_, _, done, status, _),) = rows((folder / PARTIAL).read_text("utf-8"), "runs")
            assert status == "unfinished"
            reached.append(done)
        assert {path.name for path in folder.glob("[!.]*")} == {"manifest.json", "runs", PARTIAL}
    finally:
        process.kill()
        process.communicate()
