import gc
import importlib
import os
import sys
from pathlib import Path

import pytest

# Tests run side by side, and start processes of their own.
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Importing torch and compiling make millions of objects, and a quarter of their time went to collecting garbage.
gc.set_threshold(100_000)


@pytest.fixture(scope="session")
def shared_run(tmp_path_factory):
    """`shared_run(**settings)` is a `small_run` that is trained once. Copy its folder before you change it."""
    from small_runs import small_run

    runs = {}

    def train_once(**settings):
        key = repr(sorted(settings.items()))
        if key not in runs:
            runs[key] = small_run(tmp_path_factory.mktemp("shared") / "run", **settings)
        return runs[key]

    return train_once


@pytest.fixture(scope="module")
def kuhn():
    """Registers examples/kuhn.py for the tests of one file."""
    from bluff_envs.engine import game as registry

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "_GAMES", {key: game for key, game in registry._GAMES.items() if game.name != "kuhn"})
        patch.syspath_prepend(Path(__file__).parents[1] / "examples")
        patch.delitem(sys.modules, "kuhn", raising=False)
        importlib.import_module("kuhn")
        yield
        del sys.modules["kuhn"]


@pytest.fixture
def llm(monkeypatch):
    """The server behind `llm:tiny`."""
    from mock_server import KEY, MockServer

    with MockServer() as server:
        for name, value in {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": KEY, "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()
