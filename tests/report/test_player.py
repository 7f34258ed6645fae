"""The player: what it holds, and how it behaves in a real browser."""

import base64
import json
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import animatry
from animatry import Network
from animatry.experiment.store.replays import Replay, replay_arrays
from animatry.formatting import listed
from animatry.report import player
from animatry.report.overview import portraits
from animatry.report.page import render
from tests.conftest import edit, make_project, run
from tests.report.films import PLACES, WHITE, filmed, small_world

HOSTILE = "</script><img src=x onerror=alert(1)> $x^$ & {{ 7 * 7 }}"
SAME = "Both are in the same episode"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Two conditions of one task, with one of another task between them."""
    project = make_project(tmp_path_factory.mktemp("player"))
    project.write_text(project.read_text() + "lazy = { task.wind = 0.1, episodes = 4 }")
    edit(project, "runs = 2", "runs = 3")
    return run(project, project.parent / "out", {"measures": []})


class Staged:
    """Results in which every run has the same film, at generations 0, 1 and so on."""

    def __init__(self, film, tasks, runs=1, generations=1):
        self.conditions, self._tasks, self._generations = list(tasks), tasks, generations
        rows = [(name, i, i, generations) for name in tasks for i in range(runs)]
        self.runs = pd.DataFrame(rows, columns=["condition", "run", "fitness", "generations"])
        self.champions, self._stored = self.runs, replay_arrays([film], ["an episode"])
        self.manifest = SimpleNamespace(units={})
        self._network = Network.build(len(film.inputs), 1, [(0, len(film.inputs), 1.0)])

    def settings(self, condition):
        return {"task.setting": self._tasks[condition]}

    def identity(self, condition):
        return None

    def replays(self, condition, run):
        last = self._generations - 1
        return [Replay(i, i == last, self._network, self._stored) for i in range(last + 1)]


class Reader:
    """Someone with the player before them."""

    def __init__(self, page, folder):
        self.page, self._folder = page, folder

    def open(self, results, width=1200, motion="reduce", pair=()):
        path = self._folder / "player.html"
        section = render("player.html", player=player.player_data(results, pair))
        path.write_text(f'<!doctype html><meta charset="utf-8">{section}', "utf-8")
        self.page.set_viewport_size({"width": width, "height": 844})
        self.page.emulate_media(reduced_motion=motion, media="screen")
        self.page.goto(path.as_uri())
        return self.sees()

    def side(self, place):
        return self.page.get_by_role("group", name=["First", "Second"][place])

    def choose(self, place, label, value):
        control = self.side(place).get_by_role(
            "slider" if label == "Generation" else "combobox", name=label
        )
        (control.fill if label == "Generation" else control.select_option)(str(value))
        return self.sees()

    def sees(self):
        self.page.wait_for_selector("#replay[aria-busy=false]")
        return self.page.evaluate("""() => ({
            match: document.querySelector(".player-match").textContent,
            clock: document.querySelector("output").value,
            sides: [...document.querySelectorAll(".player-side:not([hidden])")].map((side) => ({
                menus: [...side.querySelectorAll("select, input")].map((each) => each.value),
                role: side.querySelector(".player-role").textContent,
                scores: side.querySelector(".player-scores").textContent,
                scene: side.querySelector("canvas").toDataURL(),
            })),
        })""")


@pytest.fixture(scope="module")
def tab(browser):
    page = browser.new_page()
    yield page
    page.close()


@pytest.fixture
def reader(tab, tmp_path):
    trouble = []

    def note(event):
        trouble.append(event)

    for event in "console", "pageerror", "dialog":
        tab.on(event, note)
    yield Reader(tab, tmp_path)
    tab.goto("about:blank")
    for event in "console", "pageerror", "dialog":
        tab.remove_listener(event, note)
    assert not trouble


def scores_of(replay, episode=0):
    return f"In this episode: {listed(replay.films[episode].scores)}."


def median_run(results, condition):
    champions = results.champions.query("condition == @condition").set_index("run")["fitness"]
    return champions.index[champions == champions.median()][0]


def test_it_opens_on_the_median_champions_of_one_task(reader, results):
    seen = reader.open(results)
    for side, condition in zip(seen["sides"], ["calm", "lazy"], strict=True):
        median = median_run(results, condition)
        assert side["menus"][:2] == [condition, str(median)]
        assert side["scores"] == scores_of(results.replays(condition, median)[-1])
    assert seen["match"].startswith(SAME)
    assert seen["clock"] == "step 29"  # a still, since the reader asked for less motion
    assert reader.page.get_by_role("button", name="Play").is_visible()
    reader.page.goto("about:blank")
    sides = reader.open(results, pair=["lazy", "gusty"])["sides"]
    assert [side["menus"][0] for side in sides] == ["lazy", "gusty"]


def test_it_plays_by_itself_and_prints_as_a_still(reader, results):
    still, page = reader.open(results), reader.page
    reader.open(results, motion="no-preference")
    page.wait_for_function("/^step [3-9]/.test(document.querySelector('output').value)")
    assert page.get_by_role("button", name="Pause").is_visible()
    page.pdf()
    assert reader.sees() == still
    page.emulate_media(media="print")
    assert page.locator("select:visible, input:visible, button:visible").count() == 0
    assert f"calm, run {median_run(results, 'calm')} (median)" in reader.side(0).inner_text()


def test_two_sides_share_a_clock_and_say_whether_they_share_the_episode(reader, results):
    reader.open(results)
    for step, alike in (0, True), (20, False):
        reader.page.get_by_role("slider", name="Step").fill(str(step))
        first, second = reader.sees()["sides"]
        assert (first["scene"] == second["scene"]) == alike
    assert reader.choose(1, "Condition", "gusty")["match"].startswith(
        "This cannot be the same episode, because the tasks differ in wind (0.1 against 1.0)."
    )
    reader.page.get_by_label("Side by side").uncheck()
    assert (len(reader.sees()["sides"]), reader.sees()["match"]) == (1, "")


def test_older_films_are_not_called_the_same_episode(reader):
    old = animatry.load(Path(__file__).parents[1] / "experiment/format-2/kept/puck")
    assert reader.open(old)["match"].startswith("This may not be the same episode")
    assert reader.choose(1, "Condition", old.conditions[0])["match"].startswith(SAME)


def test_scrubbing_goes_through_the_generations_in_order(reader, results):
    other = reader.open(results)["sides"][1]
    replays = results.replays("calm", median_run(results, "calm"))
    roles = []
    for place, replay in enumerate(sorted(replays, key=lambda replay: replay.generation)):
        first, second = reader.choose(0, "Generation", place)["sides"]
        assert (first["scores"], second) == (scores_of(replay), other)
        assert ("champion" in first["role"]) == replay.is_champion
        slider = reader.side(0).get_by_role("slider")
        assert slider.get_attribute("aria-valuetext") == first["role"]
        roles.append(first["role"].partition("generation ")[2])
    assert {"0, the first.", "2.", "3, a snapshot.", "11, the last."} <= set(roles)
    reader.choose(0, "Generation", 0)
    assert "generation 0" in reader.choose(0, "Condition", "gusty")["sides"][0]["role"]


@pytest.mark.parametrize("fragment", ["", "#replay"])
def test_after_back_and_forward_the_menus_the_film_and_the_scores_agree(reader, results, fragment):
    opening, page = reader.open(results), reader.page
    page.get_by_role("combobox", name="Episode").select_option("1")
    for label, value in ("Condition", "gusty"), ("Run", 2), ("Generation", 0):
        chosen = reader.choose(0, label, value)
    assert chosen != opening
    assert chosen["sides"][0]["scores"] == scores_of(results.replays("gusty", 2)[0], 1)
    if fragment:
        page.evaluate("to => new Promise(done => (onhashchange = done, location = to))", fragment)
        page.goto("about:blank")
        page.go_back()
    else:
        page.go_back()
        page.go_forward()
    assert reader.sees() == chosen
    assert page.get_by_role("combobox", name="Episode").input_value() == "1"


def test_every_control_has_a_name_and_works_from_the_keyboard(reader, results):
    page, seen = reader.page, [reader.open(results)]
    keys = [("slider", "Step", "PageDown"), ("combobox", "Episode", "End")]
    keys += [("checkbox", "Side by side", "Space"), ("checkbox", "Neurons", "Space")]
    keys += [("combobox", "Condition", "End"), ("combobox", "Run", None)]
    page.get_by_role("button", name="Play").focus()
    for role, name, key in [*keys, ("slider", "Generation", None)]:
        page.keyboard.press("Tab")
        control = page.get_by_role(role, name=name)
        assert control.evaluate("control => control === document.activeElement")
        page.keyboard.press(key or ("End" if control.input_value() == "0" else "Home"))
        seen.append(reader.sees() | {"screens": page.get_by_role("img").count()})
        assert seen[-1] != seen[-2] | {"screens": seen[-2].get("screens", 2)}, name
    assert page.get_by_role("img", name="The neurons of lazy").is_visible()


@pytest.mark.parametrize("inputs", [4, 24, 120])
def test_on_a_phone_long_names_stay_whole_apart_and_text(reader, inputs):
    film = replace(filmed(None, 30, inputs), outputs=[HOSTILE], scores={HOSTILE: 1})
    tasks = {HOSTILE + "w" * 90: "<img src=x>", "__proto__": "&amp;"}
    seen, page = reader.open(Staged(film, tasks), width=390), reader.page
    assert seen["sides"][0]["scores"] == f"In this episode: {HOSTILE} 1."
    assert '("<img src=x>" against "&amp;")' in seen["match"]
    assert next(iter(tasks)) in reader.side(0).locator(".player-title:visible").inner_text()
    page.evaluate("""() => {
        window.written = [];
        CanvasRenderingContext2D.prototype.fillText = function (text, x, y, room) {
            const wide = Math.min(room, this.measureText(text).width);
            const left = x - wide * { left: 0, center: 0.5, right: 1 }[this.textAlign];
            const screen = [...document.querySelectorAll("canvas")].indexOf(this.canvas);
            if (screen < 2 && text) written.push({ screen, text, left, right: left + wide, y });
        };
    }""")
    page.get_by_label("Neurons", exact=True).check()
    reader.sees()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator("img").count() == 0
    width = page.locator("canvas").first.bounding_box()["width"]
    for _, labels in pd.DataFrame(page.evaluate("written")).drop_duplicates().groupby("screen"):
        assert 0 <= labels["left"].min() < labels["right"].max() <= width
        names = labels[labels["text"].str.contains("degrees")]
        assert len(names) == names["text"].nunique() >= min(inputs, 10)
        assert np.diff(names["y"]).min() >= 11


def test_each_mark_is_in_its_place(reader):
    reader.open(Staged(small_world(), {"only": 0}))
    for frame, column in (0, 0), (3, 1):
        reader.page.get_by_role("slider", name="Step").fill(str(frame))
        png = base64.b64decode(reader.sees()["sides"][0]["scene"].partition(",")[2])
        scene = Image.open(BytesIO(png))
        for (x, y), colours in PLACES.items():
            place = scene.width / 2 + scene.height * (x - 0.5), scene.height * (1 - y)
            *rgb, opacity = scene.getpixel(place)
            assert (tuple(rgb) if opacity else WHITE) == colours[column], (x, y)
    assert reader.page.inner_text(".player-key") == "wallfood"


def test_a_large_sweep_gives_up_runs_and_generations_before_conditions(monkeypatch):
    sweep = Staged(filmed(None, 30), {f"delay={i}": i for i in range(44)}, runs=3, generations=4)
    monkeypatch.setattr(player, "MOST_BYTES", 60_000)
    data = player.player_data(sweep)
    assert 55_000 < len(json.dumps([data["reels"], data["blobs"]])) <= 60_000
    reels = pd.DataFrame(data["reels"])
    assert reels.query("champion")["condition"].tolist() == sweep.conditions
    assert set(reels["run"]) == {1}
    assert np.ptp(reels["condition"].value_counts()) == 1
    assert data["left_out"] == (
        f"The player holds 44 of the 132 runs, and {len(reels)} of the 176 controllers that were "
        "filmed in its runs."
    )


def test_a_champion_that_breaks_the_filmed_episodes_is_still_reported(project, monkeypatch):
    def broken(evaluator, networks, episodes, threads):
        return {}, np.zeros(len(networks), bool)

    monkeypatch.setattr("animatry.experiment.execution.filming.sound_scores", broken)
    results = run(project, project.parent / "out", {"runs": 1, "generations": 2})
    (champion,) = results.replays()
    assert (champion.network, champion.films) == (results.champion(), [])
    assert portraits(results) == []
    assert "0 of the 2 runs" in player.player_data(results)["left_out"]


def test_even_the_first_film_is_left_out_if_it_is_too_large(monkeypatch):
    monkeypatch.setattr(player, "MOST_BYTES", 100)
    data = player.player_data(Staged(small_world(), {"only": 0}))
    assert (data["reels"], data["blobs"]) == ([], [])
    assert "0 of the 1 conditions" in render("player.html", player=data)
