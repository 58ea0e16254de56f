"""One viewer's view of a table. Pictures, the terminal and the page get their cards and events only from here."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from bluff_envs.engine.events import Event
from bluff_envs.engine.game import Game, Position
from bluff_envs.engine.scene import Place, Scene
from bluff_envs.engine.table import Table
from bluff_envs.engine.talk import Speech, interleaved, quoted
from bluff_envs.engine.text import SEAT_NAMES, event_text, position_lines

_ENOUGH_EVENTS = 120
"""More than a picture or the terminal has room for."""


class Line(NamedTuple):
    """A sentence about one or more events. `bluff` is None unless it is a claim in the full view."""

    text: str
    bluff: bool | None = None
    spoken: bool = False
    """Whether it is table talk."""


@dataclass(frozen=True)
class Board:
    title: str
    viewer: int | None
    names: Sequence[str]
    scene: Scene
    facts: list[str]
    """The position in words, for a game that has no scene."""
    alive: list[bool]
    to_act: int | None
    winner: int | None
    status: str
    """Who must do what, or how the game ended."""
    options: Mapping[str, Any]

    @property
    def view(self) -> str:
        return "every card shown" if self.viewer is None else f"as seen by {self.names[self.viewer]}"

    def badge(self, seat: int) -> str:
        if seat in (self.winner, self.to_act):
            return "winner" if seat == self.winner else "to move"
        return "" if self.alive[seat] else "out"


def board_of(table: Table, viewer: int | None, names: Sequence[str] = SEAT_NAMES) -> Board:
    """What `viewer` sees now. None is the spectator, who sees every card."""
    return board_at(table, table.snapshot(viewer), viewer, names)


def board_at(table: Table, position: Position, viewer: int | None, names: Sequence[str]) -> Board:
    """The same for a position of that table's game, which holds only what the viewer sees."""
    game = table.game
    if game.scene is not None:
        scene, facts = game.scene(position, names), []
    else:
        scene, facts = Scene([Place([]) for _ in position["alive"]]), position_lines(game, position, names)
    variant = table.options["variant"] if len(game.variants) > 1 else game.variants[0]
    title = game.shown_name + ("" if variant == game.variants[0] else f" ({variant})")
    to_act, winner = position["to_act"], position["winner"]
    if to_act is not None:
        status = sentence(f"{names[to_act]} must {scene.question or 'move'}")
    elif winner is not None:
        status = f"Game over: {names[winner]} won."
    else:
        status = "Game over: the turn limit was reached." if position["truncated"] else "Game over, with no winner."
    title += f", {scene.stage}" if scene.stage else ""
    return Board(title, viewer, names, scene, facts, position["alive"], to_act, winner, status, table.options)


def recent_lines(table: Table, board: Board) -> list[Line]:
    """The last things that the board's viewer saw happen, oldest first."""
    first = max(table.event_count - _ENOUGH_EVENTS, 0)
    speech = [said for said in table.speech if said.after >= first]
    return lines_of(table.game, table.events(board.viewer, first=first), board, speech, first)


def lines_of(
    game: Game, events: Sequence[Event], board: Board, speech: Sequence[Speech] = (), first: int = 0
) -> list[Line]:
    """Events in words, from number `first`, with the table talk between them."""
    lines = []
    for run, said in interleaved(events, speech, first):
        lines += _event_lines(game, run, board)
        if said is not None:
            lines.append(Line(sentence(f"{board.names[said.seat]} said")[:-1] + f": {quoted(said.text)}", spoken=True))
    return lines


def _event_lines(game: Game, events: Sequence[Event], board: Board) -> list[Line]:
    """A run of one kind shares a line: "player_1 and player_2 passed"."""
    lines = []
    for _, group in groupby((event for event in events if event.kind not in board.scene.implied), lambda e: e.kind):
        run = list(group)
        if len(run) > 1 and all(event.bluff is None and None not in (event.card, event.number) for event in run):
            for _, own in groupby(run, lambda event: event.seat):  # "player_1 had 2x3, 1x5"
                first, *rest = (event_text(game, event, board.names, board.options) for event in own)
                start = first.rpartition(" ")[0] + " "
                lines.append(Line(sentence(", ".join([first, *(text.removeprefix(start) for text in rest)]))))
        elif any(event.bluff is not None or event.number is not None for event in run):
            for event in run:
                text = event_text(game, event, board.names, board.options) + (" (true)" if event.bluff is False else "")
                lines.append(Line(sentence(text), event.bluff))
        else:
            lines.append(Line(sentence("; ".join(_clauses(game, run, board)))))
    return lines


def _clauses(game: Game, run: Sequence[Event], board: Board) -> Iterator[str]:
    """One clause for the seats that did the same thing, as often, one after the other."""
    names, counted = board.names, [(event, len(list(same))) for event, same in groupby(run)]
    for (deed, times), alike in groupby(counted, lambda pair: (pair[0]._replace(seat=None), pair[1])):
        turns: list[list[str]] = [[]]
        for name in (names[event.seat] for event, _ in alike if event.seat is not None):
            if name in turns[-1]:
                turns.append([])
            turns[-1].append(name)
        for together in turns:  # they stand in as one more seat
            text = event_text(game, deed._replace(seat=len(names)), [*names, listed(together)], board.options)
            yield repeated(text, times)


def move_label(move: str, names: Sequence[str]) -> str:
    """A move's name with the players' own names in it."""
    seats = dict(zip(SEAT_NAMES, names, strict=False))
    return " ".join(seats.get(word) or word.replace("_", " ") for word in move.split())


def repeated(text: str, count: int) -> str:
    return text + {1: "", 2: ", twice"}.get(count, f", {count} times")


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def sentence(text: str) -> str:
    """With a full stop, and a capital unless it starts with a seat's name, which moves spell in lower case."""
    if not text:
        return ""
    return f"{text}." if text.startswith(SEAT_NAMES) else f"{text[0].upper()}{text[1:]}."
