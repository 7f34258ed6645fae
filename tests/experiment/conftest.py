import shutil

import pytest

from tests.conftest import make_project, run


@pytest.fixture(scope="session")
def straight(tmp_path_factory):
    """The results of `project`, made in one go. Leave them as they are."""
    folder = tmp_path_factory.mktemp("straight")
    return run(make_project(folder), folder / "out")


@pytest.fixture
def finished(straight, tmp_path):
    """A folder just as `run(project, tmp_path)` would leave it."""
    return shutil.copytree(straight.folder, tmp_path / straight.folder.name)
