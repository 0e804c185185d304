"""A user's code, for mypy to check. Each ignore marks an error that it must find."""

from typing import assert_type

import habitus
from habitus import Flat

agent = Flat("maze", gamma=0.9, features=lambda observation: observation["position"])
curve = habitus.Evaluate(every=100)
assert_type(agent.learn(1000, callbacks=[curve, habitus.EarlyStop(curve, score=1)]), Flat)
assert_type(agent.settings.gamma, float)
assert_type(habitus.evaluate(agent).score, float)
assert_type(habitus.Habs("maze").steps, int)

hierarchy = habitus.Habs("maze", options=[habitus.Option(2), habitus.Subgoal({"position": (3, 6)})])
assert_type(hierarchy.settings.skills.most, int)
assert_type(hierarchy.habit(), habitus.Habs)
engine = habitus.Engine("maze", options=hierarchy.options())
assert_type(engine.settings.planning.budget, float)
assert_type(engine.ask(0, {"position": (3, 6)}).steps, float)
assert_type(habitus.Opaca("maze").settings.actor_step, float)
assert_type(habitus.Habs2007("maze").settings.skills.count, int)

habitus.Hubs("maze")  # type: ignore[attr-defined]
habitus.Habs2007("maze", gamma="high")  # type: ignore[arg-type]
habitus.Subtask("H")  # type: ignore[arg-type]
habitus.Question(gama=0.9)  # type: ignore[call-arg]
agent.learn(1000, callbacks=[print])  # type: ignore[list-item]
