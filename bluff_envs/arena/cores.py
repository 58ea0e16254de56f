"""Sharing the parts of pairings between this process and workers.

This process plays too, and never waits: with nothing else to do, it races a worker for that worker's part. So a worker
that is slow to start, fails or dies costs no result, and an agent's error is raised here with its own traceback.
"""

import contextlib
import dataclasses
import functools
import gc
import io
import itertools
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from typing import Any

import cloudpickle
import joblib

from bluff_envs.agents.agent import Agent
from bluff_envs.agents.custom import ActingAgent, ChoosingAgent
from bluff_envs.arena.parts import Outcomes, Part
from bluff_envs.processes import Worker, can_start_workers, importable_name, unpickle
from bluff_envs.replays.storage import ReplayWriter, line_of

_SECONDS_TO_JUDGE = 0.2  # of play, from which the time that is left is estimated
_SECONDS_A_WORKER = 3.0  # one is started for each such span that is left, since it takes about that long to start
_PARTS_A_WORKER = 2  # so that it has its next part when it finishes one
_LOOKAHEAD = 16  # parts for each core

_Played = tuple[Outcomes, list[bytes]]


class _Overtaken(Exception):
    """A worker has finished the part that this process is playing."""


@dataclasses.dataclass(eq=False)
class _Task:
    part: Part
    sendable: bool | None = None
    taken: bool = False
    played: _Played | None = None
    counted: int = 0
    """Its games that the progress bar has been told of."""


class Cores:
    """Users' own agents may keep state, so they stay in this process unless `jobs` is given."""

    def __init__(
        self, jobs: int | None, games: int, writer: ReplayWriter | None, advance: Callable[[int], None]
    ) -> None:
        self._sends_all = jobs is not None
        self._jobs = jobs or joblib.cpu_count()
        self._games, self._writer, self._advance = games, writer, advance
        self._ended = 0
        self._first_ended: tuple[float, int] | None = None
        self._tasks: deque[_Task] = deque()
        self._workers: dict[Worker, deque[tuple[_Task, Future[_Played]]]] = {}
        self._started = 0
        self._pickle = functools.lru_cache(256)(self._pickled)
        self._game_name = functools.cache(importable_name)
        self._stack = contextlib.ExitStack()

    def close(self) -> None:
        self._stack.close()

    def play(self, parts: Iterator[Part]) -> Iterator[Outcomes]:
        """The outcomes in order. The replays are written in that order too."""
        tasks = self._tasks
        while True:
            tasks.extend(map(_Task, itertools.islice(parts, 1 + _LOOKAHEAD * (self._jobs - 1) - len(tasks))))
            if not tasks:
                return
            self._collect()
            if not tasks[0].taken:
                self._play_here(tasks[0])
            elif tasks[0].played is None:
                unfinished = [each for each in tasks if each.taken and each.played is None]
                self._play_here(self._next_to_share() or unfinished[-1])
            else:
                outcomes, lines = tasks[0].played
                tasks.popleft()
                for line in lines:
                    self._writer.write_line(line)  # type: ignore[union-attr]
                yield outcomes

    def _play_here(self, task: _Task) -> None:
        ended, lines = 0, []

        def on_move(more: int) -> None:
            nonlocal ended
            ended += more
            self._count(task, ended)
            self._collect()
            if task.played is not None:
                raise _Overtaken
            task.taken = True  # even if its worker has just failed
            self._share()

        save = None
        if self._writer is not None:
            in_turn = task is self._tasks[0] and not task.taken
            save = self._writer.write if in_turn else lambda replay: lines.append(line_of(replay))
        task.taken = True
        with contextlib.suppress(_Overtaken):
            task.played = task.part.play(save, on_move), lines

    def _count(self, task: _Task, ended: int) -> None:
        if (more := ended - task.counted) > 0:
            task.counted, self._ended = ended, self._ended + more
            self._first_ended = self._first_ended or (time.monotonic(), self._ended)
            self._advance(more)

    def _collect(self) -> None:
        for worker, sent in list(self._workers.items()):
            while sent and sent[0][1].done():
                if sent[0][1].exception() is not None:
                    for task, _ in self._workers.pop(worker):
                        task.taken = task.played is not None
                    break
                task, future = sent.popleft()
                task.played = task.played or future.result()
                self._count(task, task.part.games)

    def _share(self) -> None:
        idle = [worker for worker, sent in self._workers.items() if len(sent) < _PARTS_A_WORKER]
        if not (idle or self._wants_a_worker()) or (task := self._next_to_share()) is None:
            return
        worker = idle[0] if idle else self._start_worker()
        task.taken = True
        self._workers[worker].append((task, worker.submit(_play_sent, *self._message(task.part))))  # type: ignore[misc]
        self._share()

    def _wants_a_worker(self) -> bool:
        if self._started + 1 >= self._jobs or self._first_ended is None or not can_start_workers():
            return False
        seconds, games = time.monotonic() - self._first_ended[0], self._ended - self._first_ended[1]
        left = seconds * (self._games - self._ended) / max(games, 1)
        return seconds >= _SECONDS_TO_JUDGE and left >= _SECONDS_A_WORKER * (self._started + 1)

    def _start_worker(self) -> Worker:
        if torch := sys.modules.get("torch"):  # its threads would fight the workers for the cores
            self._stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        worker = self._stack.enter_context(contextlib.closing(Worker()))
        self._workers[worker], self._started = deque(), self._started + 1
        return worker

    def _next_to_share(self) -> _Task | None:
        for task in self._tasks:
            if not task.taken and task.sendable is not False:
                task.sendable = self._can_send(task.part)
                if task.sendable:
                    return task
        return None

    def _can_send(self, part: Part) -> bool:
        if part.concurrency > 1 or part.saved is not None or any(agent.is_language_model for agent in part.agents):
            return False  # a race for a language model's part would pay for it twice
        return all(map(self._pickle, part.agents)) and bool(self._game_name(part.game))

    def _message(self, part: Part) -> tuple[Any, ...]:
        """The agents go apart, so that each is pickled and unpickled only once."""
        bare, agents = cloudpickle.dumps(dataclasses.replace(part, agents=[])), list(map(self._pickle, part.agents))
        return self._game_name(part.game), bare, agents, self._writer is not None

    def _pickled(self, agent: Agent) -> bytes | None:
        stream = io.BytesIO()
        try:
            (cloudpickle.Pickler if self._sends_all else _WithoutUsersAgents)(stream).dump(agent)
        except Exception:  # a user's object may raise anything
            return None
        return stream.getvalue()


class _WithoutUsersAgents(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: Any) -> Any:
        ours = type(thing).__module__.startswith("bluff_envs.") and type(thing) not in (ActingAgent, ChoosingAgent)
        if isinstance(thing, Agent) and not ours:
            raise TypeError(f"{thing.name} stays in this process.")
        return super().reducer_override(thing)


@functools.lru_cache(32)
def _agent_from(game: str, data: bytes) -> Any:
    gc.disable()  # this may import torch, which is a quarter quicker without collections
    agent = unpickle(game, data)
    gc.freeze()  # loky collects garbage every second, which is slow if it must visit all of torch
    gc.enable()
    return agent


def _play_sent(game: str, bare: bytes, agents: list[bytes], records: bool) -> _Played:
    part = dataclasses.replace(unpickle(game, bare), agents=[_agent_from(game, each) for each in agents])
    lines: list[bytes] = []
    return part.play((lambda replay: lines.append(line_of(replay))) if records else None, lambda ended: None), lines
