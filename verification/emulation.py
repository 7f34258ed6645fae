"""What the checks of other platforms share: installing the wheel there, the starter, and the bits.

They need uv and micromamba, and Debian on x86-64.
"""

import argparse
import json
import os
import pickle
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from verification import bits

PYTHON = "3.13"
STARTER = "run", "puck/experiment.toml", "--runs", "2"
_REPOSITORY = Path(__file__).parent.parent


@dataclass(frozen=True)
class Guest:
    """Another platform's Python, and the folder in which it works."""

    command: list[str | Path]
    environment: dict[str, str]
    home: Path

    def start(self, *arguments):
        """Its streams are pipes, without which Python does not start under Wine."""
        return subprocess.Popen(
            [*self.command, *arguments],
            cwd=self.home,
            env=os.environ | self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="backslashreplace",
        )

    def python(self, *arguments):
        begun, process = time.monotonic(), self.start(*arguments)
        output, errors = process.communicate()
        require(process.returncode == 0, f"python {' '.join(arguments)}", output + errors)
        print(f"      in {time.monotonic() - begun:.0f} s", flush=True)
        return output

    def animatry(self, *arguments):
        return self.python("-m", "animatry", *arguments)


def require(holds, claim, evidence=""):
    print(f"{'ok' if holds else 'FAIL':6}{claim}", flush=True)
    if not holds:
        sys.exit(evidence or 1)


def chosen_folder(description):
    parser = argparse.ArgumentParser(usage=description)
    parser.add_argument("folder", type=Path, help="everything is installed and written in here")
    folder = parser.parse_args().folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def empty_home(folder):
    """Users' folders have spaces and accents in their names."""
    home = folder / "Φ in a café"
    shutil.rmtree(home, ignore_errors=True)
    home.mkdir()
    return home


def install_python(prefix, platform):
    """`platform` is conda-forge's name for it."""
    if not prefix.exists():
        options = "--quiet", "--yes", "--channel", "conda-forge", "--platform", platform
        call("micromamba", "create", *options, "--prefix", prefix, f"python={PYTHON}")
    return prefix


def install_wheel(folder, library, platform):
    """Build the wheel, and add it to a Python's `library` with what it needs on uv's `platform`."""
    packages = library / "site-packages"
    call("uv", "build", "--quiet", "--wheel", "--clear", "--out-dir", folder / "dist", _REPOSITORY)
    (wheel,) = (folder / "dist").glob("*.whl")
    options = "--quiet", "--no-config", "--only-binary", ":all:", "--reinstall-package", "animatry"
    where = "--target", packages, "--python-version", PYTHON, "--python-platform", platform
    call("uv", "pip", "install", *options, *where, wheel)
    # Bytecode is the same on every platform, and far quicker to make without emulation.
    native = install_python(folder / "native", "linux-64")
    call(native / "bin/python", "-m", "compileall", "-q", "-x", "/tests?/", library)


def call(*command):
    subprocess.run(command, check=True)


def check_bits(guest):
    problems = bits.problems()
    (guest.home / "problems.pickle").write_bytes(pickle.dumps(problems))
    shutil.copy(bits.__file__, guest.home)
    theirs = json.loads(guest.python("bits.py", "problems.pickle"))
    for name, ours in bits.digests(problems).items():
        require(theirs[name] == ours, f"{name}: {theirs[name]} there, {ours} here")


def check_starter(guest, *options):
    """Two runs of each condition, from `animatry new` to the report."""
    guest.animatry("new", "puck")
    guest.animatry(*STARTER, *options)
    page = (guest.home / "results/puck/report.html").read_text("utf-8")
    require("</html>" in page, "the report is written")
