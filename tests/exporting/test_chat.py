"""Datasets of chat messages."""

import json

import numpy as np
import pytest
from mock_server import any_move
from small_runs import ROOT

import bluff_envs
from bluff_envs import BadInput, Table, TextAgent, dataset, parse_move


def lines_of(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


def test_the_lines_are_the_arrays_decisions_that_were_not_forced(tmp_path):
    count, _ = (dataset(["expert", "random"], tmp_path / name, games=5) for name in ("chat.jsonl", "arrays.npz"))
    lines, arrays = lines_of(tmp_path / "chat.jsonl"), np.load(tmp_path / "arrays.npz")
    free = arrays["action_mask"].sum(axis=1) > 1
    assert count == len(lines) == free.sum()
    for key in ("game", "seat", "return"):
        assert [line[key] for line in lines] == arrays[key][free].tolist()
    assert [line["agent"] for line in lines] == arrays["agent_names"][arrays["agent"][free]].tolist()
    table, (asked, answer) = Table("coup", 2, seed=0), lines[0]["messages"]
    assert (asked["role"], answer["role"]) == ("user", "assistant") and table.describe(table.to_act) in asked["content"]
    assert table.move_id(parse_move(answer["content"], table.legal_moves())) == arrays["action"][0]


def test_a_models_saved_games_give_its_own_prompts_and_replies(tmp_path):
    asked = {}

    def complete(prompt, seed):
        return asked.setdefault(prompt, f"Say: {seed}\n{any_move(prompt, seed)}")

    agent, games = TextAgent(complete, "{account}{talk}\n{answers}", "mine"), tmp_path / "games.jsonl"
    bluff_envs.evaluate(agent, against="honest", players=3, games=3, talk=True, replays=games)
    dataset(games, tmp_path / "chat.jsonl", prompt=agent.prompt)
    own = [line["messages"] for line in lines_of(tmp_path / "chat.jsonl") if line["agent"] == "mine"]
    assert {prompt["content"]: reply["content"] for prompt, reply in own} == asked
    with pytest.raises(BadInput, match="would overwrite saved games"):
        dataset(games, games)
    with pytest.raises(BadInput, match="no use for secrets"):
        dataset(games, tmp_path / "chat.jsonl", secrets=True)


def test_version_1_is_still_what_the_sample_of_a_talking_model_gives(tmp_path):
    samples = ROOT / "tests" / "samples"
    dataset(samples / "replays_v1_talk.jsonl", tmp_path / "chat.jsonl", prompt="{answers}")
    assert lines_of(tmp_path / "chat.jsonl") == lines_of(samples / "chat_v1.jsonl")
