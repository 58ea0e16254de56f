"""Reading a language model's reply: its final answer, and what it says aloud."""

import contextlib
import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from bluff_envs.engine.text import moves_text
from bluff_envs.errors import BadInput, IllegalMove, as_list, brief, is_sequence

MAX_REPLY = 1_000_000
"""Characters."""
_LONGEST_ANSWER = 300

_THOUGHTS = "think|thinking|thought|reasoning|analysis|scratchpad"
_THOUGHT_TAG = re.compile(rf"[<\[](/?)(?:{_THOUGHTS})[>\]]", re.I)
_QUOTED_SPEECH = re.compile(r'\b(?:said|says):? *["“](?:[^"”\\\n]|\\.){0,1200}["”]', re.I)
_SAY = re.compile(r"(?:^|(?<=[ ,;.|]))[*_]{0,2}(?:(?<![^\n*_\-])say|(?-i:Say))[*_]{0,2} ?:[*_]{0,2}(.*)", re.I | re.M)
_TAGGED = re.compile(r"<(move|answer|action)>([^<]{0,300})</\1>|\\boxed\{(?:\\text\{)?([^{}]{0,300})\}{1,2}", re.I)
_OBJECT = re.compile(r'\{\s*"')
_KEYS = ("move", "action", "answer")
_LABEL = re.compile(r"\b(?:move|answer|action|choice|decision)(?: is)?[\"']? ?:", re.I)
_SENTENCE_END = re.compile(r"[.!?] ")
_LEAD_IN = re.compile(
    r"(?:\W|\d|\b(?:my|your|the|this|following|final|chosen|selected|best|here|is|s|i|ll|will|pick|choose|play|make"
    r"|so|therefore|thus|ok|okay|actually|instead|wait|no)\b)*+",
    re.I,
)
"""All that may stand before the label of an answer, in its sentence."""
_NOT_THE_ANSWER = re.compile(
    r"\b(?:next|then|later|after\w*|future|previous|last|earlier|if|unless|not|never|avoid|bad|worst|other|possible"
    r"|legal|alternative\w*|options?|backup|his|her|their|opponent\w*|rival\w*|player ?\d)\b|n't",
    re.I,
)
_SECOND_THOUGHTS = re.compile(
    r"\b(?:actually|wait|instead(?! of)|second thoughts?|my mind|scratch that|correction|no[,.!])", re.I
)
_REASON = re.compile(r"[.,;:!] |[(\u2013\u2014#|]| - | (?:because|since|as) ", re.I)
_HEDGE = re.compile(r"\W*(?:or|maybe|perhaps|possibly|if|unless|else|otherwise|not)\b", re.I)
_MARKS = " \t\"'“”\u2018\u2019[]<>(){}.,;!$•+-"


class _Answer(NamedTuple):
    line: int
    text: str


def parse_move(reply: Any, legal_moves: Sequence[str]) -> str:
    """The legal move that is a reply's final answer. It never guesses.

    Otherwise it raises IllegalMove, a BadInput, whose reason is fit to send back to the model.
    """
    moves = as_list("legal_moves", legal_moves) if is_sequence(legal_moves) else []
    if not moves or not all(isinstance(move, str) for move in moves):
        raise BadInput(f"legal_moves must be a list of moves' names, not {brief(legal_moves)}.")
    try:
        return _final_answer(_lines(reply), {_key(move): move for move in moves})
    except IllegalMove as error:
        raise IllegalMove(f'{error} End with one line "Move: " and one of: {moves_text(moves)}.') from None


def parse_speech(reply: str) -> str | None:
    """What follows the reply's last `Say:`. A model's thoughts stay private."""
    said = _SAY.findall(_without_thoughts(reply))
    text = said[-1].strip() if said else ""
    with contextlib.suppress(ValueError):
        text = json.loads(text, strict=False) if text.startswith('"') else text
    return text or None


def _lines(reply: Any) -> list[str]:
    """Those that may hold the answer, without Markdown, and with every form of answer written as `Move: ...`."""
    if not isinstance(reply, str | None):
        raise IllegalMove(f"The reply must be text, not {brief(reply)}.")
    if not (reply and reply.strip()):
        raise IllegalMove("The reply was empty.")
    if len(reply) > MAX_REPLY:
        raise IllegalMove(f"The reply was over the limit of {MAX_REPLY:,} characters.")
    text = _SAY.sub("", _without_thoughts(reply))
    text = _TAGGED.sub(lambda found: "Move: " + " ".join((found[2] or found[3] or "").split()) + ". ", text)
    text = re.sub(r"[*`\ufeff]", "", re.sub(r"```\w*\n", "\n", text)).replace("_", " ").replace("\uff1a", ":")
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def _without_thoughts(reply: str) -> str:
    """A chat template may have opened the thoughts, and a reply that was cut off does not close them."""
    text, start, thinking = _QUOTED_SPEECH.sub("", reply), 0, False
    kept: list[str] = []
    for tag in _THOUGHT_TAG.finditer(text):
        if not thinking:
            kept = [] if tag[1] else [*kept, text[start : tag.start()]]
        thinking, start = not tag[1], tag.end()
    return _json_as_lines("\n".join([*kept, "" if thinking else text[start:]]))


def _json_as_lines(text: str) -> str:
    """Of a JSON object, only the move and the speech are kept."""
    parts, end, decoder = [], 0, json.JSONDecoder(object_pairs_hook=list, strict=False)
    for _, opening in zip(range(100), _OBJECT.finditer(text), strict=False):
        if opening.start() >= end:
            with contextlib.suppress(ValueError, RecursionError):
                pairs, stop = decoder.raw_decode(text, opening.start())
                values = [(key.lower(), " ".join(value.split())) for key, value in pairs if isinstance(value, str)]
                parts += [text[end : opening.start()], *(f"Move: {x}\n" for key, x in values if key in _KEYS)]
                parts, end = parts + [f"\nSay: {json.dumps(x)}\n" for key, x in values if key == "say"], stop
    return "".join(parts) + text[end:]


def _final_answer(lines: list[str], moves: dict[str, str]) -> str:
    labelled, unclear, bare = _answers(lines, moves)
    answers = labelled or [each for each in bare if each.line in (0, len(lines) - 1)]
    if not answers:
        raise IllegalMove("The reply gave no move as its answer.")
    final = answers[-1]
    named, _, reason = _split(final.text)
    if (move := moves.get(_key(named))) is None:
        raise IllegalMove(f"{brief(named.strip(_MARKS))} is not a legal move.")

    # It is no final answer if it is one of a list, if another follows, or if the model takes it back.
    rivals = [each for each in labelled if each.line >= final.line - 1] + (bare if not labelled else [])
    rivals += [each for each in (*unclear, *bare) if each.line >= final.line]
    others = {moves.get(_key(_split(each.text)[0])) for each in (*rivals, _Answer(final.line, reason))} - {None, move}
    after = " ".join([reason, *lines[final.line + 1 :]])
    if others or _HEDGE.match(reason) or (_SECOND_THOUGHTS.search(after) and _names_another(after, move, moves)):
        raise IllegalMove("The reply did not settle on one move.")
    return move


def _answers(lines: list[str], moves: dict[str, str]) -> tuple[list[_Answer], list[_Answer], list[_Answer]]:
    """Those with a label, those whose label may mean something else, and the lines that are just a move."""
    labelled: list[_Answer] = []
    unclear: list[_Answer] = []
    bare: list[_Answer] = []
    under_other_heading = False
    for number, line in enumerate(lines):
        for label in _LABEL.finditer(line):
            before = _SENTENCE_END.split(line[max(label.start() - _LONGEST_ANSWER, 0) : label.start()])[-1]
            value = line[label.end() : label.end() + _LONGEST_ANSWER].strip()
            if not (under_other_heading or _NOT_THE_ANSWER.search(before)):
                answer = _Answer(number, value or "".join(lines[number + 1 : number + 2])[:_LONGEST_ANSWER])
                (labelled if _LEAD_IN.fullmatch(before) else unclear).append(answer)
        is_bare = len(line) < _LONGEST_ANSWER and _key(line) in moves
        if is_bare and not under_other_heading:
            bare.append(_Answer(number, line))
        if line.endswith(":"):
            under_other_heading = bool(_NOT_THE_ANSWER.search(_SENTENCE_END.split(line)[-1]))
        elif not (is_bare or _LABEL.match(line)):
            under_other_heading = False
    return labelled, unclear, bare


def _split(answer: str) -> tuple[str, str, str]:
    """The move, and the reason that follows it."""
    found = _REASON.search(answer, 1)
    return (answer, "", "") if found is None else (answer[: found.start()], found[0], answer[found.end() :])


def _names_another(text: str, move: str, moves: dict[str, str]) -> bool:
    words = {re.split(r"[ _]", each.lower())[0] for each in moves.values()}
    rest = text.lower().replace(move.lower().replace("_", " "), "")
    return any(word in words for word in re.findall(r"[a-z]+", rest))


def _key(move: str) -> str:
    """Case, spacing and the marks around a move do not matter. A space between two digits does."""
    text = move.lower().replace("\N{MULTIPLICATION SIGN}", "x").replace("_", " ").strip(_MARKS)
    return re.sub(r"(?<!\d) +| +(?!\d)|(?<=[a-z])-(?=[a-z])", "", text)
