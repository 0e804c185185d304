"""Everything through every interface at three sizes, with peak memory, beside a peer.

    python benchmarks/matrix.py [interfaces] [commands] [tasks] [learners] [hordes] [streams]

It prints Markdown. A cell holds a rate, its ratio to the peer's, and the process's peak memory.
"""

import sys

from matrix_agents import commands, interfaces, learners, tasks
from matrix_predictions import hordes, streams

PARTS = {part.__name__: part for part in (interfaces, commands, tasks, learners, hordes, streams)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
