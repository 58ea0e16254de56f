"""Imports point one way."""

import ast

from small_runs import ROOT

LAYERS = ["engine", "games", "agents", "viewing", "adapters", "arena", "learning", "cli"]


def imported_layers(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(module + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "bluff_envs" and name[1] in LAYERS)


def test_no_layer_imports_a_later_one_and_none_imports_a_game():
    wrong = [
        (str(file.relative_to(ROOT)), target)
        for rank, layer in enumerate(LAYERS)
        for file in (ROOT / "bluff_envs" / layer).rglob("*.py")
        for target in imported_layers(file)
        if LAYERS.index(target) > rank or (target == "games" and layer != "games")
    ]
    assert wrong == []
