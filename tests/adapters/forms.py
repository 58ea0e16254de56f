"""Every adapter behind one interface, so that one test covers them all."""

import hashlib

import gymnasium
import numpy as np
import pytest

from bluff_envs import adapters, get_game

SIZE = 5


def gym_id(game):
    return {"coup": "bluff_envs/Coup-v0", "coyote": "bluff_envs/Coyote-v0", "small_pot": "bluff_envs/SmallPot-v3"}[game]


def choose(masks, rng):
    """A random legal action, or one a row."""
    return (masks * (1 + rng.random(masks.shape))).argmax(axis=-1)


class Aec:
    """`masks` holds the next decision's masks. `step` returns what the env did, and `actions` shapes its input."""

    def __init__(self, game, **options):
        self.env = adapters.env(game, **options)

    def reset(self, seed):
        self.env.reset(seed=seed)
        return self._read()

    def _read(self):
        result = self.env.last()
        self.masks = result[0]["action_mask"]
        return result

    def send(self, action):
        self.env.step(action)
        return self._read()

    def step(self, rng):
        return self.send(choose(self.masks, rng)) if self.masks.any() else self.reset(None)

    def tables(self):
        return [self.env.unwrapped.table]


class Parallel(Aec):
    def __init__(self, game, **options):
        self.env = adapters.parallel_env(game, **options)

    def _keep(self, result):
        self.agent = f"player_{self.env.table.to_act or 0}"
        self.masks = result[0][self.agent]["action_mask"]
        return result

    def reset(self, seed):
        return self._keep(self.env.reset(seed=seed))

    def send(self, action):
        return self._keep(self.env.step({self.agent: action}))

    def step(self, rng):
        return self.send(choose(self.masks, rng)) if self.env.agents else self.reset(None)


class Single(Aec):
    def __init__(self, game, **options):
        self.env = gymnasium.make(gym_id(game), **options)

    def _keep(self, result):
        self.masks = self.env.action_masks()
        return result

    def reset(self, seed):
        return self._keep(self.env.reset(seed=seed))

    def send(self, action):
        return self._keep(self.env.step(action))

    def step(self, rng):
        return self.reset(None) if self.masks[-1] else self.send(choose(self.masks, rng))


class Vector(Single):
    def __init__(self, game, **options):
        self.env = gymnasium.make_vec(gym_id(game), SIZE, **options)

    def step(self, rng):
        return self.send(choose(self.masks, rng))

    def tables(self):
        return [self.env.table(index) for index in range(SIZE)]


class SameStep(Vector):
    def __init__(self, game, **options):
        super().__init__(game, autoreset_mode="SameStep", **options)


class Sb3(Vector):
    def __init__(self, game, **options):
        self.env = adapters.SB3VecEnv(game, SIZE, **options)

    def reset(self, seed):
        self.env.seed(seed)
        return self._keep(self.env.reset())


FORMS = (Aec, Parallel, Single, Vector, SameStep, Sb3)
every_form = pytest.mark.parametrize("form", FORMS)
every_learner_form = pytest.mark.parametrize("form", FORMS[2:])


def plain(value):
    """Anything that an env returns, as lists and dicts that `==` compares."""
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object):
        return [plain(each) for each in value]
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def run(driver, steps, seed=0):
    rng = np.random.default_rng(seed)
    return [plain(driver.step(rng)) for _ in range(steps)]


def fingerprints():
    """A hash of seeded play in each game and form."""
    found = []
    for game in ("coup", "coyote"):
        for form in FORMS:
            opponents = {"opponents": ["honest", "style", "random"]} if issubclass(form, Single) else {}
            driver = form(game, history=2, **opponents)
            found.append(hashlib.sha256(repr([plain(driver.reset(7)), run(driver, 40)]).encode()).hexdigest())
    return found


class Chooser:
    """A `choose` agent that fails if it is ever shown two seats or two games."""

    def __init__(self):
        self.seat, self.past = None, []

    def choose(self, view):
        events = view.events()
        assert self.seat in (None, view.seat) and events[: len(self.past)] == self.past
        self.seat, self.past = view.seat, events
        moves = view.legal_moves()
        return moves[view.seed % len(moves)]


class Historian:
    """An `act` agent that fails unless it gets exactly its own history."""

    history = 3

    def __init__(self, game="coup"):
        self.width, self.calls = get_game(game).observation_size(self.history), 0

    def act(self, observation):
        assert observation["observation"].shape == (self.width,)
        self.calls += 1
        return int(observation["action_mask"].argmax())
