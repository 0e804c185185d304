"""Start-up times of the command line, and what a second core gives `compare`.

python benchmarks/commands.py [start_up] [cores]
"""

import os
import sys
import tempfile

from measure import command_seconds

# The command, stopped where its training begins. The steps before that are a rehearsal.
TRAIN = """
import os, sys
from habitus.agents.agent import Agent
from habitus.cli import main
learn = Agent.learn
Agent.learn = lambda self, steps, *rest: os._exit(0) if rest else learn(self, steps)
sys.argv = "habitus train four-rooms --agent {}".split()
main()
"""
STARTS = {
    "train": TRAIN.format("habs"),
    "train --agent engine": TRAIN.format("engine"),
    "a predictor": "import habitus; habitus.Predictor().update([0.0])",
}


def start_up():
    print(f"--help: {min(command_seconds('-m', 'habitus', '--help') for _ in range(5)):.2f} s")
    for name, script in STARTS.items():
        with tempfile.TemporaryDirectory() as cache:
            env = os.environ | {"XDG_CACHE_HOME": cache}
            cold, *warm = (command_seconds("-c", script, env=env) for _ in range(4))
        print(f"{name} starts learning after {min(warm):.1f} s, or {cold:.1f} s when cold")


def cores():
    compare = "-m habitus compare maze --agents habs-2007 --seeds 10 --steps 2e7 --jobs"
    one, two = (command_seconds(*compare.split(), jobs) for jobs in "12")
    print(f"10 seeds and a report: {one:.0f} s on one core, {two:.0f} s on two, {one / two:.2f}×")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["start_up", "cores"]:
        {"start_up": start_up, "cores": cores}[part]()
