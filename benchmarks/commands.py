"""Start-up times of the command line, and what a second core gives `compare`."""

import os
import subprocess
import sys
import tempfile
import time


def seconds(*arguments, **environment):
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        command = [sys.executable, *arguments]
        subprocess.run(
            command, cwd=folder, env=os.environ | environment, check=True, capture_output=True
        )
        return time.perf_counter() - began


def start_up():
    print(f"--help: {min(seconds('-m', 'habitus', '--help') for _ in range(5)):.2f} s")
    first_step = "import habitus; habitus.Habs('four-rooms').learn(1)"
    with tempfile.TemporaryDirectory() as cache:
        for state in ("cold", "warm"):
            took = seconds("-c", first_step, XDG_CACHE_HOME=cache)
            print(f"habs's first step, {state}: {took:.1f} s")


def cores():
    compare = "-m habitus compare maze --agents habs-2007 --seeds 10 --steps 2e7 --jobs"
    one, two = (seconds(*compare.split(), jobs) for jobs in "12")
    print(
        f"10 seeds, report included: {one:.0f} s on one core, {two:.0f} s on two, {one / two:.2f}x"
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["start_up", "cores"]:
        {"start_up": start_up, "cores": cores}[part]()
