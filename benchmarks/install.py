"""The time of the README's two install commands, in a fresh clone and a fresh environment, at each git revision."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def seconds(*command, cwd=None):
    """On the clock, and of the processor."""
    start, before = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run(list(map(str, command)), cwd=cwd, check=True, capture_output=True)
    return f"{time.perf_counter() - start:.0f} s ({sum(os.times()[2:4]) - before:.0f} s of processor time)"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revisions", nargs="*", default=["HEAD"])
    parser.add_argument("--second", action="store_true", help="also time the second command")
    arguments = parser.parse_args()
    for revision in arguments.revisions:
        with tempfile.TemporaryDirectory() as name:
            clone, pip = Path(name, "clone"), Path(name, "venv", "bin", "pip")
            seconds("git", "clone", Path(__file__).parents[1], clone)
            seconds("git", "checkout", revision, cwd=clone)
            seconds(sys.executable, "-m", "venv", Path(name, "venv"))
            for target in (".", ".[test]")[: 1 + arguments.second]:
                print(f"{revision}: pip install {target}: {seconds(pip, 'install', target, cwd=clone)}", flush=True)


if __name__ == "__main__":
    main()
