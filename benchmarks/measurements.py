"""The measurements behind speed.py and training.py, which run them in other processes. Each returns a dict.

Every decision produces an observation and a mask. Single environments all choose their random actions with `pick`,
inside the timing. Batches all choose theirs with `pick_rows`, outside it.
"""

import contextlib
import hashlib
import json
import multiprocessing
import os
import random
import sys
import tempfile
import threading
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Figures = dict[str, Any]
PLAYERS = 4
LARGE_BATCH = 16_384


def one_core() -> None:
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def pick(mask: np.ndarray) -> int:
    legal = mask.nonzero()[0]
    return int(legal[int(random.random() * len(legal))])


def pick_rows(masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    counts = np.count_nonzero(masks, axis=1)
    chosen = np.cumsum(counts) - counts + rng.integers(counts)
    return np.flatnonzero(masks)[chosen] % masks.shape[1]


# One game at a time


def games_rate(play_game: Callable[[], int], seconds: float) -> Figures:
    """`play_game` plays one whole game and returns how many decisions it took."""
    one_core()
    random.seed(0)
    play_game()
    decisions, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or not decisions:
        decisions += play_game()
    return {"rate": decisions / elapsed}


def aec_rate(env: Any, seconds: float) -> Figures:
    def play_game() -> int:
        env.reset()
        decisions = 0
        for _ in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            over = terminated or truncated
            env.step(None if over else pick(seen["action_mask"]))
            decisions += not over
        return decisions

    env.reset(seed=0)
    return games_rate(play_game, seconds)


def env(game: str, seconds: float) -> Figures:
    from importlib import import_module

    return aec_rate(import_module(f"bluff_envs.{game}_v0").env(num_players=PLAYERS), seconds)


def pettingzoo_leduc(seconds: float) -> Figures:
    import rlcard  # noqa: F401  (so that its absence is reported by name)
    from pettingzoo.classic import leduc_holdem_v4

    return aec_rate(leduc_holdem_v4.env(), seconds)


def openspiel_leduc(seconds: float) -> Figures:
    import pyspiel

    game = pyspiel.load_game("leduc_poker")

    def play_game() -> int:
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(random.choice(state.legal_actions()))  # the cards are equally likely
            else:
                np.array(state.observation_tensor(), np.float32)
                state.apply_action(pick(np.array(state.legal_actions_mask(), np.int8)))
                decisions += 1
        return decisions

    return games_rate(play_game, seconds)


def coupml(seconds: float) -> Figures:
    from coupml import Coup
    from coupml.observer import Observer
    from coupml.view import PlayerView

    coup, view, observer = Coup(PLAYERS, np.random.RandomState(0)), PlayerView(PLAYERS), Observer(PLAYERS)

    def play_game() -> int:
        coup.init_game()
        decisions = 0
        while not coup.is_game_over():
            np.array(observer.observe_state(view.view_of_state(coup.get_state())), np.float32)
            moves = coup.get_legal_actions()  # its form of a mask
            coup.play_action(moves[pick(np.ones(len(moves), np.int8))])
            decisions += 1
        return decisions

    return games_rate(play_game, seconds)


# Batches


def steps_rate(choose: Callable[[], Any], step: Callable[[Any], Any], size: int, seconds: float) -> float:
    """Decisions a second inside `step`, after enough steps for the tables to drift apart."""
    for _ in range(20):
        step(choose())
    steps, spent, deadline = 0, 0.0, time.perf_counter() + seconds
    while time.perf_counter() < deadline or not steps:
        actions = choose()
        start = time.perf_counter()
        step(actions)
        spent += time.perf_counter() - start
        steps += 1
    return steps * size / spent


def batch_rate(game: str, size: int, threads: int, seconds: float) -> float:
    from bluff_envs import TableBatch

    tables, rng = TableBatch(game, size, PLAYERS, seed=0, threads=threads), np.random.default_rng(0)
    return steps_rate(lambda: pick_rows(tables.masks, rng), tables.step, size, seconds)


def batch(game: str, size: int, seconds: float) -> Figures:
    from bluff_envs import TableBatch

    one_core()
    rate = batch_rate(game, size, 1, seconds)
    tracemalloc.start()
    TableBatch(game, size, PLAYERS, seed=0).step(np.zeros(size, int))
    return {"rate": rate, "bytes": tracemalloc.get_traced_memory()[1]}


def pgx_leduc(size: int, seconds: float) -> Figures:
    one_core()
    os.environ.update(
        JAX_PLATFORMS="cpu", XLA_FLAGS="--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
    )
    import jax
    import pgx
    from pgx.experimental import auto_reset

    game, rng, key = pgx.make("leduc_holdem"), np.random.default_rng(0), jax.random.key(0)
    state = jax.jit(jax.vmap(game.init))(jax.random.split(key, size))

    @jax.jit
    def advance(state: Any, actions: Any, key: Any) -> tuple[Any, Any]:
        keys = jax.random.split(key, size + 1)
        return jax.vmap(auto_reset(game.step, game.init))(state, actions, keys[1:]), keys[0]

    def choose() -> Any:
        return jax.device_put(pick_rows(np.asarray(state.legal_action_mask), rng).astype(np.int32)).block_until_ready()

    def step(actions: Any) -> None:
        nonlocal state, key
        state, key = advance(state, actions, key)
        state.observation.block_until_ready()
        state.legal_action_mask.block_until_ready()

    return {"rate": steps_rate(choose, step, size, seconds)}


def threads(game: str, seconds: float) -> Figures:
    from bluff_envs import TableBatch

    def digest(count: int) -> str:
        tables, rng = TableBatch(game, LARGE_BATCH, PLAYERS, seed=0, threads=count), np.random.default_rng(0)
        for _ in range(30):
            tables.step(pick_rows(tables.masks, rng))
        return hashlib.sha256(tables.observations).hexdigest()

    one, two = (batch_rate(game, LARGE_BATCH, count, seconds / 2) for count in (1, 2))
    expected, forks = digest(1), None
    if "fork" in multiprocessing.get_all_start_methods():
        child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(digest(2) != expected), daemon=True)
        child.start()
        child.join(120)
        forks = child.exitcode == 0
    return {"one": one, "two": two, "same": digest(2) == expected, "forks": forks}


# Training


def peak_bytes() -> int | None:
    try:
        import resource
    except ImportError:  # Windows
        return None
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def win_rate(agent: Any, game: str) -> float:
    from bluff_envs import evaluate

    return evaluate(agent, game=game, against="honest", players=PLAYERS, variant="base", games=4000).results[0].win_rate


def training(game: str, seconds: float) -> Figures:
    from bluff_envs import train

    with tempfile.TemporaryDirectory() as folder:
        run = train(game=game, players=PLAYERS, minutes=seconds / 60, out=Path(folder) / "run", quiet=True)
        return {"rate": run.steps / run.seconds, "win_rate": win_rate(run.path, game)}


def training_rate(game: str, settings: dict[str, Any], seconds: float) -> Figures:
    """The default run, at every table size."""
    from bluff_envs import train

    ended, peaks = threading.Event(), [0]

    def watch_workers() -> None:
        while not ended.wait(1):
            for worker in multiprocessing.active_children():
                with contextlib.suppress(OSError, IndexError):  # only Linux has this file
                    peaks.append(
                        1024 * int(Path(f"/proc/{worker.pid}/status").read_text().split("VmHWM:")[1].split()[0])
                    )

    threading.Thread(target=watch_workers, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        run = train(game=game, minutes=seconds / 60, out=Path(folder) / "run", quiet=True, **settings)
    ended.set()
    return {"rate": run.steps / run.seconds, "peak": peak_bytes(), "worker_peak": max(peaks)}


def stock_training(game: str, seconds: float) -> Figures:
    import gymnasium
    from sb3_contrib import MaskablePPO

    import bluff_envs  # noqa: F401  (registers the environments)

    def new_model() -> MaskablePPO:
        return MaskablePPO(
            "MlpPolicy", gymnasium.make(f"bluff_envs/{game.title().replace('_', '')}-v0", num_players=PLAYERS), seed=0
        )

    new_model().learn(1)  # start-up and compiling are left out here, as they are for our trainer
    model, start = new_model(), time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds or not model.num_timesteps:
        model.learn(model.n_steps, reset_num_timesteps=False)
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder) / "stock.zip")
        return {"rate": model.num_timesteps / elapsed, "win_rate": win_rate(Path(folder) / "stock.zip", game)}


def measure(name: str, arguments: list[Any]) -> Figures:
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    try:
        return globals()[name](*arguments)
    except ModuleNotFoundError as error:
        if error.name not in ("rlcard", "pygame", "pyspiel", "coupml", "jax", "pgx"):
            raise
        return {"missing": error.name}
    finally:
        if cores is not None:
            os.sched_setaffinity(0, cores)


if __name__ == "__main__":
    for line in sys.stdin:  # a name and its arguments, as JSON
        print(json.dumps(measure(*json.loads(line))), flush=True)
