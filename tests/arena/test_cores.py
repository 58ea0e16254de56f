"""Evaluations on several cores."""

import itertools
import os
import subprocess
import sys
import threading
import types

import pytest

from bluff_envs import BadInput, evaluate, tournament
from bluff_envs.arena import cores, pairings


@pytest.fixture
def sent(monkeypatch):
    """Starts workers at once, and holds this process back until they deliver. Gives the parts that they were sent."""
    futures, submit = [], cores.Worker.submit

    def submit_and_wait(*arguments):
        futures.append(submit(*arguments))
        futures[-1].exception()
        return futures[-1]

    monkeypatch.setattr(cores.Worker, "submit", submit_and_wait)
    monkeypatch.setattr(cores.joblib, "cpu_count", lambda: 2)
    monkeypatch.setattr(cores, "_SECONDS_TO_JUDGE", 0)
    monkeypatch.setattr(cores, "_SECONDS_A_WORKER", 0)
    monkeypatch.setattr(pairings, "_TABLES", 8)
    monkeypatch.setattr(pairings, "_TABLES_OF_SLOW_AGENTS", 2)
    return futures


@pytest.mark.slow
def test_results_and_replays_are_the_same_on_any_number_of_cores(sent, tmp_path):
    agents, found = ["style", "pretrained+search:4"], []
    for jobs in (1, None):
        report = tournament(agents, players=2, games=4, jobs=jobs, replays=tmp_path / f"{jobs}.jsonl")
        found.append((report.to_dict(), (tmp_path / f"{jobs}.jsonl").read_bytes()))
    assert found[0] == found[1]
    assert len(sent) > 5 and not any(each.exception() for each in sent)


@pytest.mark.slow
def test_a_worker_that_dies_costs_no_result(sent):
    home = os.getpid()

    class DiesAway:
        def act(self, observation):
            return observation["action_mask"].argmax() if os.getpid() == home else os._exit(1)

    one, two = (evaluate(DiesAway, against="random", players=2, games=40, jobs=jobs).results for jobs in (1, 2))
    assert one == two and sent[0].exception()


@pytest.mark.parametrize("jobs", [None, 2])
def test_users_agents_stay_here_by_default_and_if_they_cannot_be_sent(sent, jobs):
    class Counts:
        calls, lock = 0, jobs and threading.Lock()

        def act(self, observation):
            Counts.calls += 1
            return observation["action_mask"].argmax()

    assert evaluate(Counts, against="random", players=2, games=40, jobs=jobs).results[0].games == 40
    assert Counts.calls >= 40 and not sent


def test_a_small_evaluation_starts_no_process(monkeypatch):
    monkeypatch.setattr(cores, "Worker", None)
    monkeypatch.setattr(cores, "time", types.SimpleNamespace(monotonic=itertools.count(0, 0.001).__next__))
    assert len(evaluate("honest", against="random", games=40, jobs=8).results) == 5
    with pytest.raises(BadInput, match="jobs must be"):
        evaluate("honest", jobs=0)


SCRIPT = """
import os, time
import bluff_envs

home = os.getpid()

class Slow:
    def choose(self, view):
        if os.getpid() != home:
            print("away", flush=True)
            time.sleep(600)
        return view.legal_moves()[0]

bluff_envs.evaluate(Slow, against="random", players=2, games=10**6, jobs=2)
"""


@pytest.mark.slow
def test_a_script_needs_no_guard_and_its_workers_end_when_it_is_killed(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT, encoding="utf-8")
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], stdout=subprocess.PIPE, text=True) as process:
        first = process.stdout.readline()
        process.kill()
        assert (first, process.communicate(timeout=60)[0]) == ("away\n", "")  # a worker would hold the pipe open
