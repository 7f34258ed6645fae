"""The player by itself, in a browser."""

from contextlib import contextmanager
from types import SimpleNamespace

import pandas as pd

from animatry import Network
from animatry.experiment.store.replays import Replay, replay_arrays
from animatry.report.page import render
from animatry.report.player import player_data


@contextmanager
def shown_in_player(browser, film, controller=None):
    controller = controller or Network.build(len(film.inputs), 1)
    replay = Replay(0, True, controller, replay_arrays([film], ["an episode"]))
    runs = pd.DataFrame({"condition": ["only"], "run": 0})
    data = player_data(SimpleNamespace(champions=runs, replays=lambda *_: [replay]))
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.set_content(render("player.html", player=data))
    page.wait_for_selector("#replay[aria-busy=false]")
    yield page
    assert not trouble
    page.close()
