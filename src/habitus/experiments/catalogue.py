"""The experiments that `habitus reproduce` knows."""

# Each is a module here (with _ for -) whose `run(bench)` returns `Findings`.
EXPERIMENTS = {
    "maze": "HABS against flat Q-learning in the slides' Maze",
    "cleaner": "HABS against a flat network in the slides' Cleaner",
    "exploration": "Skills form without reward, and random skills explore faster than actions",
    "collision": "Off-policy prediction rules on the Collision task, beside published errors",
    "baird": "On Baird's counterexample TD diverges and the horde's default rule converges",
}
