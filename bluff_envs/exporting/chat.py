"""Decisions as chat messages in JSON Lines, for fine-tuning a language model."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from bluff_envs.agents.text import Prompt, write_prompt
from bluff_envs.engine.view import View
from bluff_envs.errors import BadInput
from bluff_envs.files import replacing
from bluff_envs.replays.format import Replay

FORMAT, FORMAT_VERSION = "bluff_envs chat", 1
NOTHING = "These games hold no decision of a finished game, so nothing was written."


def write_chats(file: Path, games: Iterable[tuple[int, Replay]], prompt: Prompt) -> int:
    """Returns the number of lines."""
    count = 0
    with replacing(file) as stream:
        for count, chat in enumerate((x for game in games for x in _chats(*game, prompt)), 1):  # noqa: B007
            stream.write(json.dumps(chat).encode() + b"\n")
        if not count:
            raise BadInput(NOTHING)
    return count


def _chats(number: int, replay: Replay, prompt: Prompt) -> Iterator[dict[str, Any]]:
    """Forced moves are left out, since no model is asked for them, and so are those drawn at random."""
    assert replay.result is not None
    for table, seat, move in zip(replay.tables(), replay.seats, replay.moves, strict=False):
        if len(table.legal_moves()) > 1 and not move.replaced:
            said = f"Say: {move.say}\n" if move.say else ""
            reply = move.note if move.requests and move.note else f"{said}Move: {move.move}"
            messages = {"user": write_prompt(prompt, View(table, seat, seed=0)), "assistant": reply}
            yield {
                "format": FORMAT,
                "format_version": FORMAT_VERSION,
                "messages": [{"role": role, "content": content} for role, content in messages.items()],
                "game_id": replay.game_id,
                "game": number,
                "seat": seat,
                "agent": replay.agents[seat],
                "move": move.move,
                "return": replay.result["rewards"][seat],
            }
