"""Imports point one way."""

import ast
import functools
import graphlib

from small_runs import ROOT

LAYERS = [
    "engine",
    "games",
    "networks",
    "agents",
    "search",
    "loading",
    "worlds",
    "replays",
    "viewing",
    "adapters",
    "reports",
    "arena",
    "ppo",
    "training",
    "experiments",
    "exporting",
    "serving",
    "cli",
]


@functools.cache
def nodes_of(file):
    kinds = ast.Import | ast.ImportFrom | ast.alias | ast.Attribute | ast.FunctionDef
    return [node for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))) if isinstance(node, kinds)]


def imported_layers(file):
    for node in nodes_of(file):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [(module + alias.name).split(".") for alias in node.names]
            yield from (name[1] for name in names if name[0] == "bluff_envs" and name[1] in LAYERS)


def test_no_layer_imports_a_later_one_and_none_imports_a_game():
    wrong = [
        (str(file.relative_to(ROOT)), target)
        for rank, layer in enumerate(LAYERS)
        for file in [*ROOT.glob(f"bluff_envs/{layer}/**/*.py"), *ROOT.glob(f"bluff_envs/{layer}.py")]
        for target in imported_layers(file)
        if LAYERS.index(target) > rank or (target == "games" and layer != "games")
    ]
    assert wrong == []


def test_no_modules_import_each_other():
    """Imports for type checking count, and so do those inside functions. A package's `__init__` only gathers names."""
    files = {".".join(file.relative_to(ROOT).with_suffix("").parts): file for file in ROOT.glob("bluff_envs/**/*.py")}
    graph = {}
    for module, file in files.items():
        nodes = [node for node in nodes_of(file) if isinstance(node, ast.ImportFrom)]
        names = {node.module for node in nodes} | {
            f"{node.module}.{each.name}" for node in nodes for each in node.names
        }
        graph[module] = names & files.keys()
    assert "bluff_envs.engine.kernels" in graph["bluff_envs.engine.game"]
    graphlib.TopologicalSorter(graph).prepare()


def private_names(file, own):
    """The `_names` that a file defines or uses on `self` (own), or else uses on other objects or imports."""
    for node in nodes_of(file):
        if isinstance(node, ast.Attribute) and (ast.unparse(node.value) in ("self", "cls")) == own:
            name = node.attr
        else:
            name = node.name if isinstance(node, ast.FunctionDef if own else ast.alias) else ""
        if name.startswith("_") and not name.endswith("__"):
            yield name


def test_only_the_engine_uses_its_private_names():
    engine = set(ROOT.glob("bluff_envs/engine/*.py"))
    private = {name for file in engine for name in private_names(file, own=True)}
    assert {"_concealed", "_states", "_table"} <= private
    others = {file for folder in ("bluff_envs", "benchmarks", "examples") for file in ROOT.glob(f"{folder}/**/*.py")}
    foreign = {file: {*private_names(file, own=False)} - {*private_names(file, own=True)} for file in others - engine}
    assert {file: names & private for file, names in foreign.items() if names & private} == {}
