"""The wheel on 64-bit Windows, under Wine.

    apt-get install wine wine64 binutils
    uv run python -m verification.windows FOLDER

Fails unless rollouts and a Φ have this machine's bits, and the starter gives a report with two
workers. The starter is then killed and resumed, which must give the same tables.
"""

import os
import subprocess
import time

from verification import emulation
from verification.emulation import STARTER, Guest, require

GENERATIONS = "--set", "generations=20"
TABLES = "tables/champions.csv", "tables/generations.csv"

# Wine 8 lacks this library, from which pydantic takes its random bytes. An older one does the same.
RANDOM_BYTES = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"


def set_up(folder):
    prefix = emulation.install_python(folder / "python", "win-64")
    emulation.install_wheel(folder, prefix / "Lib", "x86_64-pc-windows-msvc")
    (prefix / "DLLs/_wmi.pyd").unlink(missing_ok=True)  # Wine cannot answer its queries
    (exports := folder / "random.def").write_text(RANDOM_BYTES)
    library = prefix / "bcryptprimitives.dll"
    emulation.call("ld", "-m", "i386pep", "--shared", "--entry", "0", exports, "-o", library)
    environment = {
        "WINEPREFIX": str(folder / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "ucrtbase=n,b",  # Microsoft's C library, which comes with this Python
        "LC_ALL": "C.UTF-8",  # for Wine to read the names of files
    }
    # Wine 8 would claim to be Windows 7, whose pipes Python reads otherwise, so workers would hang.
    subprocess.run(["wine", "winecfg", "-v", "win10"], env=os.environ | environment, check=True)
    return Guest(["wine", prefix / "python.exe"], environment, emulation.empty_home(folder))


def check_resuming(guest):
    whole, resumed = guest.home / "results/puck", guest.home / "resumed/puck"
    command = *STARTER, *GENERATIONS, "--workers", "2", "--out", "resumed"
    with guest.start("-m", "animatry", *command) as process:
        while process.poll() is None and not any(resumed.glob("runs/*/checkpoint*.npz")):
            time.sleep(0.05)
        process.kill()
        process.communicate()  # which returns once the workers have gone too
    require(not (resumed / TABLES[0]).exists(), "it is killed midway, and its workers end")
    guest.animatry(*command)
    for table in TABLES:
        same = (whole / table).read_bytes() == (resumed / table).read_bytes()
        require(same, f"{table} is that of the run that was not killed")


if __name__ == "__main__":
    guest = set_up(emulation.chosen_folder(__doc__))
    emulation.check_bits(guest)
    emulation.check_starter(guest, *GENERATIONS, "--workers", "2")
    check_resuming(guest)
