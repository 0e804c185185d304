"""Off-policy learning from remembered experience, for one policy or many at once."""

import math
from typing import ClassVar

import numpy as np

from habitus.approximators.network import BATCH, Network
from habitus.approximators.recycling import RECYCLE_EVERY, recycle
from habitus.control.chooser import NO_ACTION, Chooser
from habitus.control.exploration import Explorer, highest
from habitus.control.logged import LoggedSteps
from habitus.control.rules import gap_widened, lambda_value
from habitus.control.settings import ReplaySettings
from habitus.control.usual import UsualReward
from habitus.core.errors import DivergenceError, InputError
from habitus.core.jit import kernel
from habitus.core.part import Array, Sections, grown
from habitus.core.random import Random
from habitus.core.snapshot import require_within

STEP_BYTES = 32
"""What a remembered step takes beside its features and its mask."""

_RUN, _ROUND, _NOTED = 32, 1024, 128
_BEFORE, _AFTER = range(2)


class Replay(Chooser):
    """Keeps a long ring of recent states, and trains a network on runs drawn from it.

    A round computes λ-returns backwards along some runs, then fits them in random order (Daley
    and Amato, 2019), so no target network is needed. Some runs end at a *noted* step, one with
    an unusual reward, which keeps a single success from drowning.

    With several policies, an ending pays its reward to the `winner` and `mismatch` to the rest.
    """

    values: Network
    growing = ("taken", "rewards", "bonuses", "ends", "winners", "masks", "advised", "gaps")
    saved = (
        *("slot", "action", "probability", "policy", "winner", "live", "gamma", "seen", "debt"),
        *("bonus_weight", "guidance", "noted", "notes"),
        *growing,
    )
    section = "replay"
    constants: ClassVar = {"noted_steps": _NOTED}
    episodic = ("slot", "action", "probability", "policy")

    def __init__(
        self, values: Network, mask: Array, settings: ReplaySettings, random: Random
    ) -> None:
        explorer = Explorer(len(mask), settings.epsilon, settings.temperature, relative=False)
        super().__init__(values, mask, explorer, random)
        self.step_size, self.lam, self.k = settings.step_size, settings.lam, settings.k
        self.gamma, self.slot, self.policy, self.dormant = 0.99, 0, 0, settings.dormant
        self.replay, self.fades_after = settings.replay, settings.fades_after
        self.averaging = settings.averaging
        self.temperature, self.noted_share = settings.temperature, settings.noted_share
        self.policies, self.live, self.recency = values.policies, 1, settings.recency
        self.winner, self.mismatch, self.bonus_weight = 0, 0.0, 0.0
        self.seen, self.debt, self.usual = 0, 0.0, UsualReward()

        slots = self.spare  # Zeros take no memory until they are written.
        self.taken = np.zeros(slots, np.int64)
        self.rewards, self.bonuses = np.zeros(slots), np.zeros(slots, np.float32)
        self.ends, self.winners = np.zeros(slots, np.bool_), np.zeros(slots, np.int16)
        self.masks = np.zeros((slots, len(mask)), np.bool_)
        self.advised, self.guidance = np.zeros(slots, np.bool_), 0.0
        """Whether a step followed a plan, and what that pays."""
        self.gaps = np.zeros((slots, 2), np.int32)
        """How many slots of other streams lie between each and the one before it, and after it."""
        self.noted = np.zeros((self.policies, _NOTED), np.int64)
        self.notes, self.logged = np.zeros(self.policies, np.int64), LoggedSteps()

        self.drawn, self.order = np.zeros(_ROUND, np.int64), np.zeros(_ROUND, np.int64)
        self.targets, self.ahead = np.zeros((_ROUND, self.policies)), np.zeros(self.policies)

    def owns(self) -> Sections:
        return {self.values: "", self.usual: "usual", self.logged: "logged"}

    def rows_used(self, name: str) -> int:
        return min(self.seen + 1, self.spare)

    def interleave(self, streams: int) -> None:
        if 4 * streams > len(self.taken):
            raise InputError(
                f"A replay memory is too short for {streams} copies. Raise its memory."
            )

    def restored(self) -> None:
        for name in self.growing:
            setattr(self, name, grown(getattr(self, name), self.spare)[: self.spare])
        require_within("the replay discount", self.gamma, 0, 1)
        require_within("the replay position", np.append(self.noted, self.slot), 0, len(self.taken))
        require_within("an action", np.append(self.taken, self.action), NO_ACTION, len(self.q))
        require_within(
            "the policy", np.array([self.policy, self.winner, self.live - 1]), 0, self.policies
        )
        require_within("the replay counts", np.append(self.notes, self.seen), 0, 2**62)
        require_within("a gap in the replay memory", self.gaps, 0, len(self.taken))
        require_within("the replay debt", self.debt, 0, _ROUND)
        self.explorer.temperature = self.temperature * self.values.scale

    @kernel
    def begin(self, reading: Array, policy: int) -> None:
        self.policy, self.seen, last = policy, self.seen + 1, self.slot
        self.slot = self.seen % len(self.taken)
        self.gaps[self.slot, _BEFORE] = (self.slot - last - 1) % len(self.taken)
        self.gaps[self.slot, _AFTER] = 0
        self.taken[self.slot], self.bonuses[self.slot] = NO_ACTION, 0
        self.advised[self.slot] = False
        self.values.features.encode(reading, self.slot, True)
        self.values.standardiser.note(self.values.features.dense[self.slot])
        for action in range(len(self.mask)):
            self.masks[self.slot, action] = self.mask[action]

    @kernel
    def look(self) -> None:
        """Set `q` from the newest weights, which explore better than their average."""
        self.values.forward(self.slot, self.values.weights)
        self.read(self.slot, self.policy, self.values.weights)

    @kernel
    def choose(self) -> int:
        self.look()
        return self.draw()

    @kernel
    def learn(self, reward: float, discount: float, reading: Array) -> None:
        """Of `discount`, only whether it is 0 is kept, so that `gamma` can change later."""
        last = self.slot
        self._remember(reward, discount == 0)
        self.begin(reading, self.policy)
        self.gaps[last, _AFTER] = self.gaps[self.slot, _BEFORE]
        self.rehearse(self.replay * min(max(2 * self.fade(), 0.25), 1.0))

    @kernel
    def rehearse(self, steps: float) -> None:
        """Replay this many steps, in whole rounds, if any reward has said anything."""
        self.debt += steps * self.usual.informed
        while self.debt >= _ROUND:
            self.debt -= _ROUND
            self._train()

    @kernel
    def finish(self, reward: float) -> None:
        self._remember(reward, True)

    @kernel
    def fade(self) -> float:
        """Falls from 1 with experience, to a floor that keeps learning alive."""
        return min(max((self.fades_after / self.seen) ** (2 / 3), 0.04), 1.0)

    @kernel
    def _remember(self, reward: float, ended: bool) -> None:
        slot = self.slot
        self.taken[slot], self.rewards[slot] = self.action, reward
        self.ends[slot], self.winners[slot] = ended, self.winner
        if self.action != NO_ACTION:  # A skill may have been founded since the mask was noted.
            self.masks[slot, self.action] = True
        if self.logged.playing:
            self.logged.note(self.seen)
            self.usual.informed |= self.logged.caution > 0  # Its actions say something too.
        if self.usual.note(reward, ended):
            self.noted[self.winner, self.notes[self.winner] % _NOTED] = slot
            self.notes[self.winner] += 1

    @kernel
    def _train(self) -> None:
        count, order = 0, self.order
        for _ in range(_ROUND // _RUN):
            count = self._add_run(self._draw_end(), count)
        self._follow_scale(count)
        for i in range(count):
            other = self.random.below(i + 1)
            order[i], order[other] = order[other], i
        for i in range(count):
            self.values.prefetch(self.drawn[order[min(i + 1, count - 1)]])
            slot = self.drawn[order[i]]
            targets = self.targets[order[i], : self.live]
            self.values.accumulate(slot, self.taken[slot], targets, self._caution(slot))
            if (i + 1) % BATCH == 0 or i + 1 == count:
                self.values.descend(self.step_size * self.fade(), self.averaging)
                if self.values.updates % RECYCLE_EVERY == 0:
                    recycle(self.values, self.dormant, self.random)

    @kernel
    def _caution(self, slot: int) -> float:
        logged = self.logged
        if logged.end and logged.holds(self.seen - (self.seen - slot) % len(self.taken)):
            return logged.caution
        return 0.0

    @kernel
    def _draw_end(self) -> int:
        """The age of a run's last step: 1 is the latest that has a result."""
        logged = self.logged
        newest = max(self.seen - logged.end + 1, 1)
        kept = min(self.seen - logged.start + 1, len(self.taken)) - newest
        if kept > 0 and self.random.uniform() < logged.share:
            return newest + max(self.random.below(kept + _RUN // 2) - _RUN // 2, 0)
        policy = self.random.below(self.live)
        notes = self.notes[policy]
        # Once successes are common, dwelling on them would only make the values too hopeful.
        if notes and self.random.uniform() < self.noted_share * min(_NOTED / notes, 1.0):
            slot = self.noted[policy, self.random.below(min(notes, _NOTED))]
            return max((self.seen - slot) % len(self.taken), 1)
        # Runs may overhang the present, or the newest steps would hardly ever be in one.
        reach = min(self.seen, len(self.taken)) + _RUN // 2
        return max(int(self.random.uniform() ** self.recency * reach) - _RUN // 2, 1)

    @kernel
    def _add_run(self, end: int, count: int) -> int:
        """Work out the targets of the run that ends `end` steps ago. Returns the new count."""
        q, ahead, slots = self.q, self.ahead, len(self.taken)
        age = end - 1 - self.gaps[(self.seen - end) % slots, _AFTER]
        for step in range(_RUN + 1):
            if age >= min(self.seen, slots):
                break
            number = self.seen - age
            slot = number % slots
            action = self.taken[slot] if step else NO_ACTION
            age = age + 1 + self.gaps[slot, _BEFORE] if step else end
            self.values.prefetch(slot - 1)
            self.values.forward(slot, self.values.weights)
            for policy in range(self.live):
                self.read(slot, policy, self.values.weights)
                best = result = highest(q)
                if action != NO_ACTION:
                    result = (
                        self._reward(slot, policy)
                        + (not self.ends[slot]) * self.gamma * ahead[policy]
                    )
                    self.targets[count, policy] = gap_widened(result, best, q[action], self.k)
                strays = self.logged.holds(number) and action != NO_ACTION and q[action] < best
                lam = self.lam * self.logged.trace if strays else self.lam
                ahead[policy] = lambda_value(best, result, lam)
            if action != NO_ACTION:
                self.drawn[count] = slot
                count += 1
        return count

    @kernel
    def read(self, slot: int, policy: int, weights: Array) -> None:
        """Set `q`, after the network's forward pass for `slot`."""
        self.values.outputs(policy, self.q, weights)
        for action in range(len(self.q)):
            self.q[action] = self.q[action] if self.masks[slot, action] else -math.inf

    @kernel
    def _reward(self, slot: int, policy: int) -> float:
        if self.ends[slot] and self.winners[slot] != policy:
            return self.mismatch
        bonus = self.bonus_weight * self.bonuses[slot] + self.guidance * self.advised[slot]
        return self.rewards[slot] + bonus

    @kernel
    def _follow_scale(self, count: int) -> None:
        total, squares, values, number = 0.0, 0.0, self.values, max(count * self.live, 1)
        for i in range(count):
            for target in self.targets[i, : self.live]:
                total, squares = total + target, squares + target**2
        mean = total / number
        if not abs(mean) < 1e30:
            raise DivergenceError("The network's values diverged. Lower its step_size.")
        spread = max(math.sqrt(max(squares / number - mean**2, 0.0)), 0.05 * abs(mean))
        if spread > 0:
            rate = 0.05 if values.updates else 1.0
            shift = (1 - rate) * values.shift + rate * mean
            values.renormalise(shift, (1 - rate) * values.scale + rate * spread)
            self.explorer.temperature = self.temperature * values.scale
