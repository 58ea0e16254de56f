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
_LONGEST_ANSWER, _LONGEST_SENTENCE, _MOST_LABELS = 300, 1000, 200
_UNSETTLED = "The reply did not settle on one move."

_THOUGHTS = "think|thinking|thought|reasoning|reflection|analysis|scratchpad"
_THOUGHT_TAG = re.compile(rf"[<\[◁]\|?(/|end_of_)?(?:begin_of_|\w{{1,9}}:)?(?:{_THOUGHTS})\|?[>\]▷]", re.I)
_QUOTED_SPEECH = re.compile(r'\b(?:said|says):? *["“](?:[^"”\\\n]|\\.){0,1200}["”]', re.I)
_SAY = re.compile(r"(?:^|(?<=[ ,;.|]))[*_]{0,2}(?:(?<![^\n*_\-])say|(?-i:Say))[*_]{0,2} ?:[*_]{0,2}(.*)", re.I | re.M)
_TAGGED = re.compile(r"<(move|answer|action)>([^<]{0,300})</\1>|\\boxed\{(?:\\text\{)?([^{}]{0,300})\}{1,2}", re.I)
_DECORATION = re.compile(r"[*`\ufeff]|</s>|<\|\w+\|>|~~.{0,300}?~~")
_OBJECT = re.compile(r'\{\s*"')
_KEYS = ("move", "action", "answer", "final_answer", "final_move")
_LABEL = re.compile(r"\b(?:move|answer|action|choice|decision)(?: is)?[\"']? ?:", re.I)
_SENTENCE_END = re.compile(r"[.!?] ")
_LEAD_IN = re.compile(
    r"(?:\W|\d|\b(?:my|your|the|this|following|final|chosen|selected|best|here|is|s|i|ll|will|pick|choose|play|make"
    r"|so|therefore|thus|ok|okay|actually|instead|wait)\b)*+",
    re.I,
)
"""All that may stand before the label of an answer, in its sentence."""
_AGAINST = (
    r"previous|last|earlier|if|unless|not|never|avoid|bad|worst|other|possible|legal|alternative\w*|options|backup"
    r"|example|his|her|their|opponent\w*|rival\w*|player ?\d|\w+n't"
)
_NOT_MEANT = re.compile(rf"\b(?:{_AGAINST})\b", re.I)
_NOT_THE_ANSWER = re.compile(rf"\b(?:{_AGAINST}|next|then|later|after\w*|future|plan|turn \d+)\b", re.I)
_CORRECTION = re.compile(r"\b(?:final|actually|instead|wait|correction|second thoughts?)\b", re.I)
_TAKEN_BACK = re.compile(
    r"(?:^|[.!?,] )(?:no|(?:no )?wait|scratch that)(?:[,.!]|$)|\b(?:my mind|second thoughts?)\b", re.I
)
_CHOOSING = re.compile(
    r"(?<!not )(?<!n't )\b(?:pick|choose|select|prefer|go(?:ing)? (?:for|with)|(?:switch|change)\w* to|meant?|maybe"
    r"|perhaps|or|(?:i|i'll|i will|let me|let's|and|so|to|just) (?:take|play|do|use)|(?:answer|move|choice) is"
    r"|make (?:it|that))\W+$",
    re.I,
)
"""Before a move's name, these words choose it."""
_DISMISSING = re.compile(
    r"\b(?:because|since|later|next|then|soon|if|too|slow\w*|risk\w*|than|instead of|avoid|not|no\w*|\w+n't|would|could"
    r"|can|may|might|they|he|she|player \d|(?:un)?likely|towards?|for an?|to)\b",
    re.I,
)
"""In a sentence with these, a move may be named without being chosen."""
_REASON = re.compile(r"[.,;:!] (?!\d)|[(\u2013\u2014#|](?! ?[-+]?\d+\)? ?=)| - (?!\d)| (?:because|since|as) ", re.I)
_HEDGE = re.compile(r"\W*(?:but )?(?:or|maybe|perhaps|possibly|if|unless|else|otherwise|not)\b", re.I)
_MARKS = " \t\"'“”\u2018\u2019[]<>(){}.,;!$•+-"


class _Answer(NamedTuple):
    line: int
    text: str
    lead_in: str | None
    """The words before its label, or None for a line that is only a move."""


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
    with contextlib.suppress(ValueError):  # what follows a quotation is an aside
        text = json.JSONDecoder(strict=False).raw_decode(text)[0] if text.startswith('"') else text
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
    text = _DECORATION.sub("", re.sub(r"```\w*\n", "\n", text)).replace("_", " ").replace("\uff1a", ":")
    if len(_LABEL.findall(text)) > _MOST_LABELS:
        raise IllegalMove(_UNSETTLED)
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
    found, prose = _answers(lines, moves)
    labelled = [each for each in found if each.lead_in is not None and _is_lead_in(each.lead_in)]
    answers = labelled or [each for each in found if each.lead_in is None and each.line in (0, len(lines) - 1)]
    if not answers:
        raise IllegalMove("The reply gave no move as its answer.")
    final = answers[-1]
    named, _, reason = _split(final.text)
    if (move := moves.get(_key(named))) is None:
        raise IllegalMove(f"{brief(named.strip(_MARKS))} is not a legal move.")

    # It may be one of a list, or be taken back. Only a correction overrules an earlier answer.
    rivals = found if not labelled else [each for each in found if each.line >= final.line or each in labelled]
    if _CORRECTION.search(final.lead_in or ""):
        rivals = [each for each in rivals if each.line >= final.line]
    others = {moves.get(_key(_split(each.text)[0])) for each in rivals} - {None, move}
    after = [reason, *prose[final.line + 1 :]]
    if others or _HEDGE.match(reason) or any(_reconsiders(each, move, moves) for each in after):
        raise IllegalMove(_UNSETTLED)
    return move


def _is_lead_in(words: str) -> bool:
    return bool(_LEAD_IN.fullmatch(words.rpartition(", ")[2])) and not words.lstrip().startswith(">")


def _answers(lines: list[str], moves: dict[str, str]) -> tuple[list[_Answer], list[str]]:
    """All that may be the answer, and each line that is just prose. What stands under "Next turn:" is neither."""
    found: list[_Answer] = []
    prose, aside = [], False
    for number, line in enumerate(lines):
        labels, is_bare = list(_LABEL.finditer(line)), len(line) < _LONGEST_ANSWER and _key(line) in moves
        aside &= not _CORRECTION.search(line)
        for label in () if aside else labels:
            before = _SENTENCE_END.split(line[max(label.start() - _LONGEST_ANSWER, 0) : label.start()])[-1]
            value = line[label.end() : label.end() + _LONGEST_ANSWER].strip()
            value = value or "".join(lines[number + 1 : number + 2])[:_LONGEST_ANSWER]
            if not (_NOT_THE_ANSWER.search(before) or _LABEL.match(value)):
                found.append(_Answer(number, value, before))
        if is_bare and not (aside or _in_a_sentence(lines, number)):
            found.append(_Answer(number, line, None))
        prose.append("" if labels or is_bare else line)
        heading = _SENTENCE_END.split(line)[-1]
        is_short = len(heading.split()) <= 4
        if line.endswith(":") or (found and is_short and not (labels or is_bare) and line[-1] not in ".!?"):
            aside = bool(_NOT_THE_ANSWER.search(heading) if found else is_short and _NOT_MEANT.search(heading))
            aside &= not _CORRECTION.search(line)
        elif not (labels or is_bare):
            aside = False
    return found, prose


def _in_a_sentence(lines: list[str], number: int) -> bool:
    before, after = "".join(lines[max(number - 1, 0) : number]), "".join(lines[number + 1 : number + 2])
    return (before[-1:].isalpha() and bool(_NOT_MEANT.search(before))) or (after[:1].islower() and " " in after)


def _reconsiders(text: str, move: str, moves: dict[str, str]) -> bool:
    """Whether words after an answer take it back, or name another move and may mean it."""
    own = move.lower().replace("_", " ")
    spelt = {each.lower().replace("_", " ") for each in moves.values()} - {own}
    names = {each if each.split()[0] == own.split()[0] else each.split()[0] for each in spelt}
    another = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))})\b", re.I)
    for sentence in _SENTENCE_END.split(text) if names else ():
        for name in another.finditer(sentence := sentence[:_LONGEST_SENTENCE]):
            before = sentence[: name.start()]
            if _CHOOSING.search(before[-40:]) or not _DISMISSING.search(sentence) or _CORRECTION.match(sentence):
                return True
    return bool(_TAKEN_BACK.search(text))


def _split(answer: str) -> tuple[str, str, str]:
    """The move, and the reason that follows it."""
    found = _REASON.search(answer, 1)
    return (answer, "", "") if found is None else (answer[: found.start()], found[0], answer[found.end() :])


def _key(move: str) -> str:
    """Case, spacing and the marks around a move do not matter. A space between two digits does."""
    text = move.lower().replace("\N{MULTIPLICATION SIGN}", "x").replace("_", " ").strip(_MARKS)
    return re.sub(r" from |(?<!\d) +| +(?!\d)|(?<=[a-z])-(?=[a-z])", "", text)
