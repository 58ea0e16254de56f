"""Table talk. It is kept beside a table's record, so no rule, card or observation can depend on it."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bluff_envs.engine.events import Event
from bluff_envs.engine.options import Option
from bluff_envs.errors import BadInput, brief, one_line

MAX_SPEECH = 200
"""Characters in what a seat says with one move."""
TALK = Option("talk", False, "a seat may say something with its move, which everybody hears", listed=False)
_MARKUP = {ord(each): f"\\u{ord(each):04x}" for each in "<["}


class Speech(NamedTuple):
    seat: int
    text: str
    after: int
    """How many of the game's events came before it."""


def check_speech(text: object) -> str:
    """As one line of printable text."""
    if not isinstance(text, str):
        raise BadInput(f"What a seat says must be text, not {brief(text)}.")
    if len(text) > MAX_SPEECH:
        raise BadInput(f"A seat may say up to {MAX_SPEECH} characters with a move, not {len(text):,}. Say less.")
    return one_line(text)[:MAX_SPEECH]


def cut_short(text: object) -> str | None:
    """What a seat says of an agent's words, which may be too many."""
    return None if text is None else one_line(str(text)[: 10 * MAX_SPEECH])[:MAX_SPEECH].rstrip() or None


def quoted(text: str, for_a_model: bool = False) -> str:
    """As a JSON string, which no text can end early. Chat templates read tokens such as <|end|> and [INST] anywhere."""
    quotation = json.dumps(text, ensure_ascii=False)
    return quotation.translate(_MARKUP) if for_a_model else quotation


def interleaved(
    events: Sequence[Event], speech: Sequence[Speech], first: int = 0
) -> Iterator[tuple[Sequence[Event], Speech | None]]:
    """Runs of events, each with what was said after it. `first` is the number of the first event."""
    start = 0
    for said in speech:
        yield events[start : said.after - first], said
        start = said.after - first
    yield events[start:], None
