"""A person's game in the terminal. Until it is over, all that is printed comes from the view of their seat."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from rich.console import Console
from rich.text import Text

from bluff_envs.agents.agent import Agent, Decision
from bluff_envs.engine.table import Table
from bluff_envs.engine.talk import check_speech
from bluff_envs.engine.text import SEAT_NAMES, event_text
from bluff_envs.errors import BadInput, printable
from bluff_envs.replays.format import Move
from bluff_envs.search.advice import chances
from bluff_envs.viewing.board import Board, board_of, lines_of, repeated, sentence
from bluff_envs.viewing.menu import Menu
from bluff_envs.viewing.terminal import indented, line_text, panel, plain

_HELP = """\
  hint   what the agent would do in your place
  rules  how the game is played
  log    all that you have seen so far
  help   the table and your moves again
  quit   leave the game"""
_HINTED_MOVES = 5


class TerminalGame:
    """`agents` has None in the person's seat. `ask(prompt)` gives a line, or raises EOFError."""

    def __init__(
        self,
        table: Table,
        agents: Sequence[Agent | None],
        adviser: Agent,
        ask: Callable[[str], str],
        console: Console,
    ) -> None:
        self.table = table
        self.seat = agents.index(None)
        self.moves: list[Move] = []
        self._players = [None if agent is None else agent.sit() for agent in agents]
        self._labels = [SEAT_NAMES[self.seat] if agent is None else agent.name for agent in agents]
        self._names = ["you" if seat == self.seat else name for seat, name in enumerate(SEAT_NAMES)]
        self._adviser = adviser
        self._advise = adviser.sit()
        self._ask = ask
        self._console = console
        self._told = self._heard = 0

    def run(self) -> None:
        """Play until the game is over or the person leaves."""
        try:
            self._say(f"You are {SEAT_NAMES[self.seat]}. New to {self.table.game.shown_name}? Type rules.")
            if self.table.talk:
                self._say("To talk, type say and your words. Everybody hears them with your next move.")
            self._play()
        except (EOFError, KeyboardInterrupt):
            self._console.print()
            self._say("You left the game.")
        else:
            self._reveal()

    def _play(self) -> None:
        table, watching = self.table, False
        while table.to_act is not None:
            player = self._players[table.to_act]
            self.moves.append(Move.of(self._choose() if player is None else player(table), table))
            self.moves[-1].make(table)
            if not (watching or table.alive[self.seat] or table.to_act is None):
                watching = True
                self._tell()
                self._say("You are out. The others play on:", "bold")
        self._tell()

    def _choose(self) -> Decision:
        self._tell()
        board = self._board()
        menu = Menu(self.table.legal_moves(), board.scene)
        self._offer(board, menu)
        say = None
        while True:
            typed = self._ask("Your move (or hint, rules, help, quit): ").strip()
            try:
                if self.table.talk and (said := re.fullmatch(r"say\b:? *(.*)", typed, re.IGNORECASE)):
                    say = check_speech(said[1]) or None
                elif typed:
                    return Decision(self.table.move_id(menu.read(typed)), say=say)
            except BadInput as refusal:
                self._command(typed.lower(), board, menu, refusal)

    def _command(self, word: str, board: Board, menu: Menu, refusal: BadInput) -> None:
        if word in ("quit", "exit", "q"):
            raise EOFError
        if word == "hint":
            self._hint()
        elif word == "rules":
            self._say(self.table.game.rules_with(self.table.options))
            self._offer(board, menu)
        elif word in ("help", "?"):
            self._say(f"Type a move's {'number or ' if menu.numbered else ''}name, or one of these:\n{_HELP}")
            self._offer(board, menu)
        elif word == "log":
            self._told = self._heard = 0
            self._tell()
        else:
            self._say(str(refusal), "yellow")

    def _board(self) -> Board:
        return board_of(self.table, self.seat, self._names)

    def _say(self, text: str, style: str = "") -> None:
        self._console.print(
            Text("\n".join(map(printable, text.split("\n"))), style), soft_wrap=not self._console.is_terminal
        )

    def _tell(self) -> None:
        """Print what has happened since the last time."""
        events, speech = self.table.events(self.seat), self.table.speech
        self._console.print()
        for line in lines_of(self.table.game, events[self._told :], self._board(), speech[self._heard :], self._told):
            self._console.print(line_text(line))
        self._told, self._heard = len(events), len(speech)

    def _offer(self, board: Board, menu: Menu) -> None:
        self._console.print(panel(board, self._labels), plain(board.status, "bold"), menu.listing())

    def _hint(self) -> None:
        agent = self._adviser
        if agent.is_network:
            best = list(chances(agent, self.table).items())[:_HINTED_MOVES]
            advice = ", ".join(f"{move} ({chance:.0%})" for move, chance in best if chance >= min(0.005, best[0][1]))
        else:
            advice = self.table.move_name(self._advise(self.table).action)
        self._say(f"Hint: {printable(agent.name)} would play {advice}.", "green")

    def _reveal(self) -> None:
        """Every card, and each seat's bluffs."""
        game, board = self.table.game, board_of(self.table, None, self._names)
        self._console.print()
        self._say(board.status, "bold")
        self._console.print(panel(board, self._labels))
        claims = [event for event in self.table.events() if event.bluff is not None]
        meaning = f" ({board.scene.bluff})" if board.scene.bluff else ""
        self._say(f"Who was bluffing{meaning}:" if claims else "Nobody made a claim.", "bold")
        for seat in range(self.table.num_players if claims else 0):
            own = [event for event in claims if event.seat == seat]
            lies = (each._replace(bluff=None) for each in own if each.bluff)
            bluffs = Counter(event_text(game, each, self._names, self.table.options) for each in lies)
            count = f"{len(own)} claim{'' if len(own) == 1 else 's'}"
            verdict = f"bluffed in {bluffs.total()} of {count}" if bluffs else f"never bluffed, in {count}"
            self._say("  " + sentence(f"{self._names[seat]} {verdict if own else 'made no claim'}"))
            if bluffs:
                told = "; ".join(repeated(text, times) for text, times in bluffs.items())
                self._console.print(indented(plain(sentence(told), "red"), 4))
