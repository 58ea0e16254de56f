"""One table of the server, with its people and agents, over a run of games. Only the event loop changes it."""

import asyncio
import contextlib
import secrets
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from bluff_envs.agents.agent import Agent, Decision, Player
from bluff_envs.engine.randomness import check_seed
from bluff_envs.engine.table import Table
from bluff_envs.replays.format import Move, Replay
from bluff_envs.serving.catalogue import Catalogue
from bluff_envs.serving.limits import AWAY, Refusal
from bluff_envs.serving.record import Played, Record, hashed
from bluff_envs.serving.store import Store, report
from bluff_envs.serving.threads import apart
from bluff_envs.viewing.lineup import PERSON

_BURST = 16
"""Quick agents make this many moves before other tables get a turn."""
_COMPILED: set[tuple[str, str, bool]] = set()
"""The agents that have moved once, by game, name and whether in a duel."""


def new_seed() -> int:
    return check_seed(None)


class Room:
    def __init__(self, record: Record, catalogue: Catalogue, store: Store) -> None:
        self.record, self.game, self._catalogue, self._store = record, catalogue.game(record.game), catalogue, store
        *_, self.table = self.tables(len(record.moves))
        if len(record.seats) != self.table.num_players or not 0 <= record.host < len(record.seats):
            raise ValueError("its seats do not fit its game")
        self.stamp = secrets.token_hex(4)
        """Changes whenever anything does."""
        self.ready: set[int] = set()
        """The seats that have asked for a rematch."""
        self.used = time.monotonic()
        self.hints: dict[int, tuple[Any, asyncio.Future[Any]]] = {}
        self.answers: dict[int, tuple[Any, Any]] = {}
        """By seat, the latest piece of slow work and the latest state, each with what it was for."""
        self._change = asyncio.Event()
        self._players: dict[int, Player] = {}
        self._driver: asyncio.Task[None] | None = None
        self._waiting: Counter[int] = Counter()
        self._seen = dict.fromkeys(range(len(record.seats)), time.monotonic())

    def tables(self, first: int) -> Iterator[Table]:
        """One table, after `first` moves and then after each later one. Later changes to the room do not reach it."""
        options: dict[str, Any] = self.record.options
        table, moves = Table(self.game, seed=self.record.seed, **options), list(self.record.moves)

        def played_on() -> Iterator[Table]:
            for made, played in enumerate(moves):
                if made >= first:
                    yield table
                table.play(played.move)
            yield table

        return played_on()

    def replay(self) -> Replay:
        """A seat that changed hands is named after all who played it, and each of its moves says who made it."""
        record = self.record
        movers = [table.to_act for table in self.tables(0)]
        played = list(zip(movers, record.moves, strict=False))
        players = [
            list(dict.fromkeys(each.agent or PERSON for mover, each in played if mover == at)) or [seat.agent or PERSON]
            for at, seat in enumerate(record.seats)
        ]
        moves = []
        for mover, each in played:
            credit = f"played by {each.agent or PERSON}" if len(players[mover or 0]) > 1 else None
            moves.append(Move(each.move, "; ".join(filter(None, (credit, each.note))) or None, each.replaced))
        return Replay.from_moves(self.game, record.options, record.seed, 0, [" and ".join(x) for x in players], moves)

    # Who is here

    @property
    def started(self) -> bool:
        return not any(seat.is_free for seat in self.record.seats)

    def seat_of(self, token: str) -> int | None:
        key = hashed(token)
        return next((at for at, x in enumerate(self.record.seats) if secrets.compare_digest(x.key or "", key)), None)

    def note_request(self, seat: int) -> None:
        self._seen[seat] = self.used = time.monotonic()
        self.record.seats[seat].offered = False

    def is_away(self, seat: int) -> bool:
        is_person = self.record.seats[seat].key is not None
        return is_person and not self._waiting[seat] and time.monotonic() - self._seen[seat] > AWAY

    def agent_in(self, seat: int) -> Agent | None:
        name = self.record.seats[seat].agent
        return None if name is None else self._catalogue.loaded_as(self.game, name)

    def may_hand_over(self, seat: int, other: int) -> bool:
        """The host may hand over any seat, and anyone their own. With the host away, so may the others."""
        host = self.record.host
        stuck = self.is_away(other) or self.record.seats[other].key is None
        return seat in (host, other) or (self.is_away(host) and stuck)

    @contextlib.contextmanager
    def listening(self, seat: int) -> Iterator[asyncio.Event]:
        """Gives an event that is set at the next change. Meanwhile the seat's person counts as here."""
        self._waiting[seat] += 1
        try:
            yield self._change
        finally:
            self._waiting[seat] -= 1
            self.note_request(seat)

    # What people do

    def join(self, name: str) -> tuple[int, str]:
        for at, seat in enumerate(self.record.seats):
            if seat.is_free or seat.offered:
                token = seat.take(name)
                self._change_hands(at)
                self.note_request(at)
                self.go_on()
                return at, token
        raise Refusal(409, "Every seat at this table is taken. Ask its host to offer one again.")

    def offer(self, seat: int, other: int) -> None:
        """Let whoever has the link take the seat of a person who is away, such as that person on another device."""
        if seat != self.record.host or not self.is_away(other):
            raise Refusal(403, "Only the host can offer a seat again, and only while its player is away.")
        self.record.seats[other].offered = True
        self.go_on()

    def hand_over(self, seat: int, other: int, label: object) -> None:
        """To an agent, or for None back to the seat's own person."""
        place = self.record.seats[other]
        if label is None and seat != other:
            raise Refusal(403, "Only a seat's own player can take it back.")
        if not self.may_hand_over(seat, other):
            raise Refusal(403, "Only the host can hand over another player's seat.")
        place.agent = None if label is None else self._catalogue.agent(self.game, label).name
        place.label = str(label or "")
        self._change_hands(other)
        self.go_on()

    def _change_hands(self, seat: int) -> None:
        self._players.pop(seat, None)
        if self.table.to_act == seat and self._driver is not None:
            self._driver.cancel()  # its agent may hang
            self._driver = None

    def move(self, seat: int, number: int, at: int, action: int) -> None:
        """`number` and `at` say which game and which of its moves the person was looking at."""
        if (number, at) != (self.record.number, len(self.record.moves)):
            raise Refusal(409, "That move was for an earlier position, so it was not played.")
        if not self.started or self.table.to_act != seat or self.record.seats[seat].agent is not None:
            raise Refusal(409, "It is not your move.")
        try:
            self._play(Decision(action))
        except ValueError:  # an IllegalMove, or an id out of range
            raise Refusal(400, "That is not one of your moves.") from None
        self.go_on()

    def rematch(self, seat: int, number: int) -> None:
        """It starts once all who are here have asked, so that nobody loses their review."""
        if number != self.record.number:
            return  # it has started
        if not self.record.scored:
            raise Refusal(409, "This game is not over yet.")
        self.ready.add(seat)
        self.go_on()

    @property
    def all_are_ready(self) -> bool:
        seats = enumerate(self.record.seats)
        return bool(self.ready) and all(at in self.ready or each.agent or self.is_away(at) for at, each in seats)

    def _deal_again(self) -> None:
        record = self.record
        record.number, record.seed, record.moves, record.scored = record.number + 1, new_seed(), [], False
        self.table, self._players, self.ready = next(self.tables(0)), {}, set()

    def close(self) -> None:
        """A game in progress is kept as an unfinished replay."""
        if self.record.moves and not self.record.scored:
            self._store.add_game(self.replay())
        self._store.forget(self.record)
        self.stop()

    def stop(self) -> None:
        if self._driver is not None:
            self._driver.cancel()
        self._change.set()

    # What agents do

    def go_on(self, restored: bool = False) -> None:
        """Let quick agents move now and others in the background, then save and tell everyone."""
        if self.all_are_ready:
            self._deal_again()
        for _ in range(_BURST if self._driver is None else 0):
            if (agent := self._due()) is None or not self._is_quick(agent):
                break
            self._play(self._decide(agent, self.table, self._players))
        if self.table.to_act is None and not self.record.scored:
            self._save()
            self._score(restored)
        self._save()
        if self._due() is not None and self._driver is None:
            self._driver = asyncio.create_task(self._drive())
        self.stamp, told, self._change = secrets.token_hex(4), self._change, asyncio.Event()
        told.set()

    def _save(self) -> None:
        try:
            self._store.save(self.record)
        except OSError as error:
            report(
                f"Cannot save {error.filename}: {error.strerror}. The game goes on, but would not survive a restart."
            )

    def _score(self, restored: bool) -> None:
        try:
            self._store.add_game(self.replay(), perhaps_there=restored)
        except OSError as error:
            report(f"Cannot add a game to {error.filename}: {error.strerror}. Its players can still download it.")
        if self.table.winner is not None:
            self.record.seats[self.table.winner].wins += 1
        self.record.scored = True

    def _due(self) -> Agent | None:
        return self.agent_in(self.table.to_act) if self.started and self.table.to_act is not None else None

    def _key(self, agent: Agent) -> tuple[str, str, bool]:
        return self.game.id, agent.name, self.table.num_players == 2

    def _is_quick(self, agent: Agent) -> bool:
        return agent.for_players([self.table.num_players]).is_compiled and self._key(agent) in _COMPILED

    async def _drive(self) -> None:
        await asyncio.sleep(0)
        if (agent := self._due()) is not None and not self._is_quick(agent):
            seat = self.table.to_act
            players = {at: player for at, player in self._players.items() if at == seat}
            decision = await apart(self._decide, agent, self.table.clone(), players)
            _COMPILED.add(self._key(agent))
            self._players |= players
            self._play(decision)
        self._driver = None
        self.go_on()

    def _decide(self, agent: Agent, table: Table, players: dict[int, Player]) -> Decision:
        """An agent that fails makes a random move. Its error may name its cards, so only the terminal gets it."""
        seat = table.to_act
        assert seat is not None
        try:
            if seat not in players:
                players[seat] = agent.with_seed(new_seed()).sit()
            return players[seat](table)
        except (Exception, SystemExit):
            report(f"The agent {agent.name} failed, and made a random move instead.")
            traceback.print_exc()
            return Decision(table.move_id(str(np.random.default_rng().choice(table.legal_moves()))), replaced=True)

    def _play(self, decision: Decision) -> None:
        assert self.table.to_act is not None
        seat, name = self.record.seats[self.table.to_act], self.table.move_name(decision.action)
        self.table.play(decision.action)
        self.record.moves.append(Played(move=name, agent=seat.agent, note=decision.note, replaced=decision.replaced))
