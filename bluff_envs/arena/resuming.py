"""Going on with an interrupted evaluation, from the games that its replay file holds."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from bluff_envs.arena.entrants import Entrant
from bluff_envs.errors import BadInput, switch
from bluff_envs.files import PathLike
from bluff_envs.loading import parse_agent
from bluff_envs.replays.format import Move
from bluff_envs.replays.storage import ReplayWriter, line_of, read_replays


def should_resume(resume: Any, replays: PathLike | None, entrants: Sequence[Entrant]) -> bool:
    """By default only for `llm:MODEL`. Code of a user's own may have changed since, under the same name."""
    if resume is not None:
        if switch("resume", resume) and replays is None:
            raise BadInput("resume goes on from saved games. Give their file with --replays.")
        return bool(resume)
    return replays is not None and any(each.source and parse_agent(each.source).kind == "llm" for each in entrants)


class SavedGames(ReplayWriter):
    """A writer that hands out the file's finished games, and does not add them a second time."""

    def __init__(self, path: PathLike) -> None:
        super().__init__(path)
        self.taken = 0
        self._moves: dict[Hashable, deque[Sequence[Move]]] = defaultdict(deque)
        self._lines: Counter[int] = Counter()
        for replay in read_replays(self.path) if self.games else ():
            if replay.result is not None:
                key = _key(replay.game_id, replay.options, replay.seed, replay.index, replay.agents)
                self._moves[key].append(replay.moves)
                self._lines[hash(line_of(replay))] += 1

    def take(
        self, game_id: str, options: Mapping[str, Any], seed: int, index: int, agents: Sequence[str]
    ) -> deque[Move]:
        """The moves of this deal with these agents in these seats, or none. Each game is handed out once."""
        games = self._moves.get(_key(game_id, options, seed, index, agents))
        self.taken += bool(games)
        return deque(games.popleft() if games else ())

    def write_line(self, line: bytes) -> None:
        if self._lines[hash(line)]:
            self._lines[hash(line)] -= 1
        else:
            super().write_line(line)


def _key(game_id: str, options: Mapping[str, Any], seed: int, index: int, agents: Sequence[str]) -> Hashable:
    return game_id, frozenset(options.items()), seed, index, tuple(agents)
