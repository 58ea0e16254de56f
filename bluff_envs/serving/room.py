"""One table of the server, with its people and agents, over a run of games. Only the event loop changes it."""

import asyncio
import contextlib
import math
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
from bluff_envs.errors import BadInput
from bluff_envs.replays.format import Move, Replay
from bluff_envs.serving import limits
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
        self.used = time.monotonic()
        self.hints: dict[int, tuple[Any, asyncio.Future[Any]]] = {}
        self.answers: dict[int, tuple[Any, Any]] = {}
        """By seat, the latest piece of slow work and the latest state, each with what it was for."""
        self._change = asyncio.Event()
        self._players: dict[int, Player] = {}
        self._driver: asyncio.Task[None] | None = None
        self._waiting: Counter[int] = Counter()
        self._seen = [-math.inf if seat.is_invited else time.monotonic() for seat in record.seats]
        self._held_until = time.monotonic() + limits.HOLD
        self._timer: asyncio.TimerHandle | None = None

    def tables(self, first: int) -> Iterator[Table]:
        """One table, after `first` moves and then after each later one. Later changes to the room do not reach it."""
        options: dict[str, Any] = self.record.options
        table, moves = Table(self.game, seed=self.record.seed, **options), list(self.record.moves)

        def played_on() -> Iterator[Table]:
            for made, played in enumerate(moves):
                if made >= first:
                    yield table
                played.as_move().make(table)
            yield table

        return played_on()

    def played(self) -> list[tuple[int, Played]]:
        """Each move, after the seat that made it."""
        return [(table.to_act or 0, each) for table, each in zip(self.tables(0), self.record.moves, strict=False)]

    def players(self) -> list[list[str]]:
        """For each seat, all who have played it in this game."""
        played = self.played()
        return [
            list(dict.fromkeys(each.agent or PERSON for mover, each in played if mover == at)) or [seat.agent or PERSON]
            for at, seat in enumerate(self.record.seats)
        ]

    def replay(self) -> Replay:
        """A seat that changed hands is named after all who played it, and each of its moves says who made it."""
        record, players = self.record, self.players()
        moves = []
        for mover, each in self.played():
            moves.append(each.as_move(f"played by {each.agent or PERSON}" if len(players[mover]) > 1 else None))
        agents = [" and ".join(each) for each in players]
        return Replay.from_moves(self.game, record.options, record.seed, 0, agents, moves, record.names())

    # Who is here

    @property
    def started(self) -> bool:
        return not any(seat.is_free for seat in self.record.seats)

    def seat_of(self, token: str) -> int | None:
        key = hashed(token)
        return next((at for at, x in enumerate(self.record.seats) if secrets.compare_digest(x.key or "", key)), None)

    def invited_to(self, invitation: str) -> int | None:
        key, codes = hashed(invitation), enumerate(seat.invitation for seat in self.record.seats)
        return next((at for at, code in codes if code and secrets.compare_digest(hashed(code), key)), None)

    def note_request(self, seat: int) -> None:
        """An owner who comes back keeps their seat, so an invitation to it ends."""
        is_back = self.is_away(seat)
        self._seen[seat] = self.used = time.monotonic()
        if is_back and self.record.seats[seat].is_invited:
            self.record.seats[seat].withdraw_invitation()
            self.go_on()

    def is_here(self, seat: int) -> bool:
        """Whether the seat has an owner whose browser is at the table, whoever plays it."""
        is_active = self._waiting[seat] > 0 or time.monotonic() - self._seen[seat] <= AWAY
        return self.record.seats[seat].is_owned and is_active

    def is_away(self, seat: int) -> bool:
        return self.record.seats[seat].is_owned and not self.is_here(seat)

    def agent_in(self, seat: int) -> Agent | None:
        name = self.record.seats[seat].agent
        return None if name is None else self._catalogue.loaded_as(self.game, name)

    def label_of(self, agent: str) -> str:
        return self._catalogue.label_of(self.game, agent)

    def may_hand_over(self, seat: int, other: int) -> bool:
        return seat == self.record.host or self.may_invite(seat, other)

    def may_invite(self, seat: int, other: int) -> bool:
        """Anyone to their own seat, and the host to one where nobody is. With the host away, the others may do that."""
        acts_as_host = seat == self.record.host or self.is_away(self.record.host)
        return seat == other or (acts_as_host and not self.is_here(other))

    @contextlib.contextmanager
    def listening(self, seat: int) -> Iterator[asyncio.Event]:
        """Gives an event that is set at the next change. Meanwhile the seat's owner counts as here."""
        self._waiting[seat] += 1
        try:
            yield self._change
        finally:
            self.note_request(seat)
            self._waiting[seat] -= 1

    # What people do

    def seat_for(self, invitation: str | None) -> int:
        """The seat of an invitation. Without one it is a free seat, or else the only one that is offered."""
        if invitation is not None:
            if (seat := self.invited_to(invitation)) is None:
                raise Refusal(409, "This invitation has been used, or the seat's player is back. Ask for a new one.")
            return seat
        free = [at for at, each in enumerate(self.record.seats) if each.is_free and not each.is_invited]
        offered = [at for at, each in enumerate(self.record.seats) if each.offered]
        if not free and len(offered) != 1:
            raise Refusal(409, "Every seat at this table is taken. Ask its host for an invitation to yours.")
        return (free or offered)[0]

    def join(self, name: str, invitation: str | None) -> tuple[int, str]:
        """With no name, the seat keeps the one that it has."""
        seat = self.seat_for(invitation)
        token = self.record.seats[seat].take(name or self.record.seats[seat].name or "Guest")
        self._change_hands(seat)
        self.note_request(seat)
        self.go_on()
        return seat, token

    def invite(self, seat: int, other: int, private: bool) -> str:
        """A code that gives the seat `other` a new owner, such as the same person on another device."""
        if not self.may_invite(seat, other):
            raise Refusal(403, "Only the host can offer a seat again, and only while its player is away.")
        place = self.record.seats[other]
        place.invitation, place.offered = place.invitation or secrets.token_urlsafe(12), not private
        self.go_on()
        return place.invitation

    def hand_over(self, seat: int, other: int, label: object) -> None:
        """To an agent, or for None back to the seat's owner."""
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
        if self.table.to_act == seat:
            self._held_until = time.monotonic() + limits.HOLD
            if self._driver is not None:
                self._driver.cancel()  # its agent may hang
                self._driver = None

    def hold(self, seat: int, number: int, at: int, seconds: float) -> None:
        """Make the seat's stand-in wait so long from now, if it is still to make the move `at`."""
        if (number, at, seat) == (self.record.number, len(self.record.moves), self.table.to_act) and self.is_held:
            self._held_until = time.monotonic() + seconds
            self.go_on()

    def move(self, seat: int, number: int, at: int, action: int, say: str | None = None) -> None:
        """`number` and `at` say which game and which of its moves the person was looking at."""
        if (number, at) != (self.record.number, len(self.record.moves)):
            raise Refusal(409, "That move was for an earlier position, so it was not played.")
        if not self.started or self.table.to_act != seat or self.record.seats[seat].agent is not None:
            raise Refusal(409, "It is not your move.")
        if not self.table.clone().try_play(action):
            raise Refusal(400, "That is not one of your moves.")
        self._play(Decision(action, say=say))
        self.go_on()

    def rematch(self, seat: int, number: int) -> None:
        """It starts once all who are here have asked, so that nobody loses their review."""
        if number != self.record.number:
            return  # it has started
        if not self.record.scored:
            raise Refusal(409, "This game is not over yet.")
        self.record.seats[seat].ready = True
        self.go_on()

    @property
    def all_are_ready(self) -> bool:
        seats = self.record.seats
        return any(x.ready for x in seats) and all(x.ready or not self.is_here(at) for at, x in enumerate(seats))

    def _deal_again(self) -> None:
        record = self.record
        record.number, record.seed, record.moves, record.scored = record.number + 1, new_seed(), [], False
        self.table, self._players = next(self.tables(0)), {}
        self._held_until = time.monotonic() + limits.HOLD
        for seat in record.seats:
            seat.ready = False

    def close(self) -> None:
        """A game in progress is kept as an unfinished replay."""
        if self.record.moves and not self.record.scored:
            self._store.add_game(self.replay())
        self._store.forget(self.record)
        self.stop()

    def stop(self) -> None:
        for pending in (self._driver, self._timer):
            if pending is not None:
                pending.cancel()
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
            self._store.save(self.record)
            self._score(restored)
        self._store.save(self.record)
        if self._timer is not None:
            self._timer.cancel()
        if self.is_held:
            self._timer = asyncio.get_running_loop().call_later(self._held_until - time.monotonic(), self.go_on)
        elif self._due() is not None and self._driver is None:
            self._driver = asyncio.create_task(self._drive())
        self.stamp, told, self._change = secrets.token_hex(4), self._change, asyncio.Event()
        told.set()

    def _score(self, restored: bool) -> None:
        self._store.add_game(self.replay(), perhaps_there=restored)
        if self.table.winner is not None:
            self.record.seats[self.table.winner].wins += 1
        self.record.scored = True

    @property
    def is_held(self) -> bool:
        """Whether a stand-in is waiting before its move, so that an owner who watches can take the seat back."""
        seat = self.table.to_act
        has_stand_in = seat is not None and self.record.seats[seat].agent is not None and self.is_here(seat)
        return has_stand_in and time.monotonic() < self._held_until

    def _due(self) -> Agent | None:
        seat = self.table.to_act
        return self.agent_in(seat) if self.started and seat is not None and not self.is_held else None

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
        except (Exception, SystemExit) as error:
            report(f"The agent {agent.name} failed, and made a random move instead.")
            traceback.print_exception(error, limit=0 if isinstance(error, BadInput) else None)
            return Decision(table.move_id(str(np.random.default_rng().choice(table.legal_moves()))), replaced=True)

    def _play(self, decision: Decision) -> None:
        assert self.table.to_act is not None
        seat, move = self.record.seats[self.table.to_act], Move.of(decision, self.table)
        move.make(self.table)
        self._held_until = time.monotonic() + limits.HOLD
        self.record.moves.append(Played(agent=seat.agent, **vars(move)))
