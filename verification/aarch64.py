"""The wheel on a 64-bit Arm processor with the instructions of Apple's M1, under QEMU.

    apt-get install qemu-user-static libc6-arm64-cross
    uv run python -m verification.aarch64 FOLDER

Fails unless rollouts and a Φ have this machine's bits, and the starter gives a report. Emulation is
slow, so the starter has two runs of five generations. The system is Linux, and not macOS.
"""

from verification import emulation
from verification.emulation import PYTHON, Guest

# The M1 has NEON and no SVE. Signing pointers is slow to emulate.
QEMU = ["qemu-aarch64-static", "-cpu", "max,sve=off,sme=off,pauth=off"]
ENVIRONMENT = {"QEMU_LD_PREFIX": "/usr/aarch64-linux-gnu", "NUMBA_CPU_NAME": "apple-m1"}


def set_up(folder):
    prefix = emulation.install_python(folder / "python", "linux-aarch64")
    emulation.install_wheel(folder, prefix / f"lib/python{PYTHON}", "aarch64-manylinux_2_28")
    return Guest([*QEMU, prefix / "bin/python"], ENVIRONMENT, emulation.empty_home(folder))


if __name__ == "__main__":
    guest = set_up(emulation.chosen_folder(__doc__))
    emulation.check_bits(guest)
    emulation.check_starter(guest, "--set", "generations=5", "--workers", "1")
