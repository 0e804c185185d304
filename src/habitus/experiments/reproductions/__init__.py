"""The experiments that `habitus reproduce` runs, each of which tests a claim."""

# Each is a module here (with _ for -) whose `run(bench)` returns `Findings`.
EXPERIMENTS = {
    "maze": "HABS against flat Q-learning in the slides' Maze",
    "cleaner": "HABS against a flat network in the slides' Cleaner",
    "exploration": "Skills form without reward, and random skills explore faster than actions",
    "optimal-maze": "The default agent against flat sweeping, in the Maze and seven variants",
    "better-cleaner": "The default agent against the flat network in the Cleaner",
    "future-work": "No abstraction, three layers, and transferred skills",
    "zoo": "Default settings on MountainCar, Acrobot, Taxi and, with Box2D, LunarLander",
    "minigrid": "Default settings on six MiniGrid tasks (needs the minigrid package)",
    "ablation": "The default agent with each of its parts switched off",
    "copies": "The default agent with eight copies of an environment, against one",
    "collision": "Off-policy prediction rules on the Collision task, beside published errors",
    "baird": "On Baird's counterexample TD diverges and the horde's default rule converges",
    "four-rooms": "Hallway options' models are learned off-policy, and plan in two sweeps",
    "subtasks": "A reward-respecting option speeds planning; a shortest path hardly does",
    "opaca": "OPACA evaluates off-policy, is stable once corrected, and controls",
    "engine": "The engine replans for a moved goal, and makes HABS's skills a flat habit",
    "own-skills": "The engine organises its own skills and masters the Maze, executing none",
    "moved-zone": "When the Maze's zone moves, planning with skills restores the habit",
    "skill-models": "The horde's forecasts of the default agent's skills, beside running them",
    "logs": "Learning from logs of good and poor behaviour, and from five demonstrations",
    "predictive-state": "Predictions fed back as state solve a maze that needs memory",
}
