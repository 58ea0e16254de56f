"""The tables in each game's page come from the game itself. `python tests/games/test_pages.py` writes them anew."""

import re
from pathlib import Path

import pytest

from bluff_envs import get_game
from bluff_envs.engine import FIRST_GAME_EVENT

GAMES = ("coup", "coyote", "liars_dice", "skull")
DOCS = Path(__file__).parents[2] / "docs" / "reference"


def table(header, rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (header, ["---"] * len(header), *rows))


def span(first, last):
    return f"{first}" if first == last else f"{first} to {last}"


def options(game):
    def values(option):
        if option.choices or isinstance(option.default, bool):
            return ", ".join(f"`{choice!r}`" for choice in option.choices or (False, True))
        return f"{option.low} to {option.high:,}"

    rows = [(f"`{x.name}`", f"`{x.default!r}`", values(x), x.doc) for x in game.all_options.values()]
    return table(("Option", "Default", "Values", "Meaning"), rows)


def moves(game):
    runs = {}
    for action, name in enumerate(game.move_names):
        runs.setdefault(name.partition(" +")[0], []).append(action)
    rows = [
        (span(ids[0], ids[-1]), span(*(f"`{game.move_names[ids[end]]}`" for end in (0, -1)))) for ids in runs.values()
    ]
    return table(("Id", "Move"), rows)


def events(game):
    rows = [
        (f"`{kind.name}`", f"{kind.text}; or *{kind.unseen}*" if kind.unseen else kind.text)
        for kind in game.event_kinds[FIRST_GAME_EVENT:]
    ]
    return table(("Kind", "As text, with what the others read in italics if it is secret"), rows)


def index(part, shape):
    if not shape:
        return part.start
    return f"{part.start}:{part.stop}" + (f", as {' x '.join(map(str, shape))}" if len(shape) > 1 else "")


def fields(layout):
    rows = [
        (
            f"`{each.name}`",
            index(layout.slices[each.name], each.shape),
            f"{each.low}..{each.high}",
            f"{each.divisor:g}",
            each.doc,
        )
        for each in layout.fields
    ]
    return f"{layout.size} numbers:\n\n" + table(("Field", "Index", "Range", "Divisor", "Meaning"), rows)


def page(name):
    game, text = get_game(name), (DOCS / f"{name}.md").read_text(encoding="utf-8")
    parts = {"options": options(game), "moves": moves(game), "events": events(game)}
    parts |= {"observation": fields(game.observation), "secrets": fields(game.secrets)}
    for part, content in parts.items():
        opening = f"<!-- {part}: written by tests/games/test_pages.py -->\n"
        text, found = re.subn(f"{opening}.*?<!-- end -->", f"{opening}\n{content}\n<!-- end -->", text, flags=re.DOTALL)
        assert found == 1, f"{name}.md has no place for its {part}"
    return text


@pytest.mark.parametrize("name", GAMES)
def test_the_page_matches_the_game(name):
    assert (DOCS / f"{name}.md").read_text(encoding="utf-8") == page(name), "Run: python tests/games/test_pages.py"


if __name__ == "__main__":
    for name in GAMES:
        (DOCS / f"{name}.md").write_text(page(name), encoding="utf-8", newline="\n")
