"""A folder's repeat.zip: the files that repeat its experiment, and the command to run on them."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from animatry.experiment.recipe import MOST_BYTES, Recipe
from animatry.experiment.store.manifest import Manifest
from animatry.storage import replacing

RECIPE = "repeat.zip"
_ABOUT = "animatry-recipe.json"


def write_recipe(folder: Path, recipe: Recipe) -> None:
    """Store the recipe of the tables that have just been written."""
    about = asdict(replace(recipe, files={})) | {"edition": Manifest.read(folder).edition}
    del about["files"]
    members = recipe.files | {_ABOUT: json.dumps(about, indent=1).encode()}
    with replacing(folder / RECIPE) as file, ZipFile(file, "w") as archive:
        for name, content in members.items():
            member = ZipInfo(name)  # with no date, so that the same files give the same bytes
            member.external_attr = 0o644 << 16
            archive.writestr(member, content, ZIP_DEFLATED)


def read_recipe(folder: Path, manifest: Manifest) -> Recipe | None:
    """The recipe of the manifest's tables, if the folder has it. Nothing is unpacked to disk."""
    try:
        with ZipFile(folder / RECIPE) as archive:
            if sum(member.file_size for member in archive.infolist()) > 2 * MOST_BYTES:
                return None
            files = {name: archive.read(name) for name in archive.namelist()}
        about = json.loads(files.pop(_ABOUT))
        return Recipe(files=files, **about) if about.pop("edition") == manifest.edition else None
    except (FileNotFoundError, BadZipFile, LookupError, TypeError, ValueError):
        return None
