"""What `Habs` and `Engine` can both do, being one agent."""

import numpy as np
import pytest
from gymnasium import spaces

import habitus
from habitus import Engine, Habs, InputError, Option, Subgoal, Transition
from habitus.agents.saving import saved_copy
from habitus.experiments.reproductions import moved_zone, skill_models
from tests.tasks import Corridor, Lock, Mdp, assert_same_state, opens_the_lock

NETWORK = {"habit": {"approximator": "network"}}


@pytest.fixture(scope="module")
def engine():
    return Engine("maze", seed=1).learn(60_000)


def corridor(length=12, limit=100):
    return Corridor(length=length, limit=limit)


def thirds(position):
    return int(position) // 3


def watch_a_random_walk(agent, env, steps):
    rng, seen = np.random.default_rng(0), env.reset()[0]
    for _ in range(steps):
        action = int(rng.integers(env.action_space.n))
        after, reward, *ends, _ = env.step(action)
        agent.watch(Transition(seen, action, 1 / env.action_space.n, reward, after, *ends))
        seen = env.reset()[0] if any(ends) else after
    return agent


def test_an_engine_organises_skills_and_masters_the_maze_from_nothing(engine):
    assert len(engine.options()) == len(engine.option_names) >= 6
    assert habitus.evaluate(engine.habit()).score == habitus.evaluate(engine).score > 0.95


def test_an_engine_with_skills_draws_every_action_from_its_actor():
    engine, chances = Engine(corridor(40, 400), abstraction=thirds, epsilon=0), []
    observation = engine.learn(1).env.position
    for _ in range(1500):
        policy = engine.estimates(observation).policy
        engine.watchers[:] = [lambda step, p=policy: chances.append((p[step.action], step))]
        observation = engine.learn(1).env.position
    within = [(p, step.probability) for p, step in chances[1:] if step.observation]
    np.testing.assert_allclose(*np.transpose(within), rtol=1e-4)
    assert engine.options() and len({round(p, 2) for p, _ in within}) > 5


def test_skills_restore_the_habit_when_the_zone_moves_and_actions_do_not(engine):
    needed = moved_zone.steps_to_recover(saved_copy(engine), 2, 60_000, None)
    assert needed < 60_000
    assert moved_zone.steps_to_recover(saved_copy(engine), 2, 3 * needed, 0.01) == np.inf


def test_a_table_habit_gives_up_a_reward_that_has_vanished():
    env = corridor(8)
    agent = Habs(env, abstraction=thirds).learn(2000)
    assert agent.machine.habit.value() > 0
    env.length, env.position = 99, min(env.position, 6)
    env.show = lambda position: min(position, 7)
    assert agent.learn(200).machine.habit.value() == 0


@pytest.mark.parametrize("kind", [Engine, Habs])
def test_a_network_habit_learns_from_skills_that_never_run(kind):
    env = Lock(spaces.Box(0, 6, (1,)), lambda position: np.float32([position]))
    agent = kind(env, abstraction=lambda seen: int(seen[0]) // 2, execute=False, **NETWORK)
    assert opens_the_lock(agent.learn(6000).habit(), env) and agent.options()
    assert agent.running_skill(agent.predict(env.reset()[0])[1]) is None


def test_an_engine_with_a_network_says_what_needs_the_actor():
    with pytest.raises(InputError, match="needs OPACA's actor"):
        Engine(Corridor(), approximator="network").estimates(0)
    with pytest.raises(InputError, match="needs OPACA's actor"):
        Engine(
            Corridor(),
            approximator="network",
            options=[Option(1)],
            predictive_state="option 0:reward",
        )


def test_forecasts_of_skills_agree_with_running_them():
    rows = skill_models.errors(Habs("maze").learn(100_000), 1)
    known = rows[rows[:, 0] >= 0.9]
    assert len(known) > len(rows) / 5 and (known[:, 1:].mean(axis=0) < 0.1).all()


def test_habs_models_a_users_options_beside_its_skills():
    options = [Option(1, lambda s: s >= 7, name="on"), Subgoal({"observation": 2}, name="back")]
    agent = Habs(corridor(), abstraction=thirds, options=options, exploring_share=1).learn(8000)
    assert agent.option_names[:3] == ["on", "back", "skill 0"]
    assert agent.predictions(4).shape[0] == len(agent.option_names)
    on, back = agent.ask("on", 1), agent.ask("back", 8)
    assert (on.steps, on.outcomes) == (pytest.approx(6, abs=0.1), {2: pytest.approx(1)})
    assert (back.steps, back.outcomes) == (pytest.approx(6, abs=0.3), {0: pytest.approx(1, 0.02)})


def test_habs_weighs_a_stochastic_option_by_how_often_it_took_each_action():
    env, policy = Mdp(0), np.array([0.6, 0.3, 0.1])
    settings = {"gamma": 0.5, "exploring_share": 1, "models.settling": 0.1, "skills.most": 0}
    agent = Habs(env, options=[Option(policy, False)], **settings)
    watch = np.random.default_rng(0).choice(3, 30_000, p=[0.2, 0.2, 0.6])
    state = env.reset()[0]
    for action in watch:
        after, reward, *_ = env.step(action)
        agent.watch(Transition(state, int(action), 1.0, reward, after, False, False))
        state = after
    moves = np.einsum("a,sat->st", policy, np.eye(6)[env.next])
    exact = np.linalg.solve(np.eye(6) - 0.5 * moves, env.rewards @ policy)
    np.testing.assert_allclose([agent.ask(0, s).reward for s in range(6)], exact, atol=0.15)


def test_habs_runs_a_users_option_to_its_end_and_so_finds_a_far_reward():
    class Slippery(Corridor):
        def step(self, action):
            self.position *= action  # A step back loses all progress.
            return super().step(action)

    def solved(**options):
        agent = Habs(Slippery(length=30, limit=60), skills={"most": 0}, **options).learn(1500)
        return habitus.evaluate(agent.habit(), agent.twin, 1).score

    assert solved(options=[Option(1, False)]) == 1 > solved()


@pytest.mark.parametrize("settings", [{"habit.sweeps": 1}, {"habit.replay": 0.0, **NETWORK}])
def test_habs_learns_by_watching_and_planning_changes_its_habit(settings):
    agent = watch_a_random_walk(Habs(Lock(), abstraction=thirds, **settings), Lock(), 400)
    assert agent.options() and not agent.machine.turns.counts.any()
    assert opens_the_lock(agent.plan(60_000).habit(), Lock())


def test_the_plan_over_skills_decides_where_no_reward_has_reached_the_table():
    def features(position):  # Every episode is new to the table.
        return [int(position), env.total_steps - env.steps]

    env = corridor()
    agent = Habs(env, abstraction=thirds, features=features, exploring_share=0.01).learn(6000)
    while env.position != 4:
        agent.learn(1)
    assert not agent.machine.habit.value()
    assert agent.habit().predict(3)[0] == 1


@pytest.mark.parametrize(
    ("kind", "settings"), [(Engine, {}), (Engine, NETWORK), (Habs, {"options": 2, **NETWORK})]
)
def test_it_resumes_exactly(kind, settings, tmp_path):
    agent = kind("four-rooms", abstraction=["area"], behaviour=["centre"], **settings).learn(2500)
    agent.save(tmp_path / "agent")
    assert_same_state(habitus.load(tmp_path / "agent").learn(1500), agent.learn(1500))


def test_skills_pass_between_the_agents_and_keep_their_names_apart():
    skills = Engine(corridor(), abstraction=thirds).learn(1500).options()
    agent = Habs(corridor(), abstraction=thirds, options=skills).learn(1500)
    assert agent.option_names[0] == "skill 0" and agent.options()[0].name == "own skill 0"
    with pytest.raises(InputError, match="need their own abstraction"):
        Habs(corridor(), abstraction=lambda position: position // 2, options=skills)


@pytest.mark.parametrize("kind", [Engine, Habs])
def test_gamma_reaches_the_habit_the_plan_and_the_models(kind):
    machine = kind(Corridor(), abstraction=thirds, gamma=0.8, **NETWORK).machine
    assert machine.habit.learner.gamma == machine.skills.layer.gamma == machine.models.gamma == 0.8


def test_the_models_do_not_grow_with_states_that_they_cannot_hold():
    env = Corridor(spaces.Discrete(10**6), lambda _: env.total_steps)
    agent = Habs(env, models={"max_features": 50}, **NETWORK).learn(500)
    assert agent.machine.models.basis.size() == 50


def test_rewards_that_only_sometimes_fail_are_not_taken_to_have_vanished():
    class Flaky(Mdp):
        def step(self, action):
            state, _, *rest = super().step(action)
            return state, float(self.np_random.random() < 0.95), *rest

    agent = Habs(Flaky(0, states=20), habit={"epsilon": 1}, skills={"most": 0}).learn(20_000)
    assert agent.machine.habit.learner.sweeper.model.visits.sum() == 20_000
