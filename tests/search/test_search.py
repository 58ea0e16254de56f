import json

import numpy as np
import pytest
from random_play import play, random_actions
from readers import reader
from small_runs import small_run

import bluff_envs
from bluff_envs import BadInput, Table, TableBatch, load_agent
from bluff_envs.agents.seating import Seating, batch_needs
from bluff_envs.engine.playouts import Playouts
from bluff_envs.engine.public_beliefs import PublicBeliefs
from bluff_envs.engine.table import copy_records
from bluff_envs.replays.storage import read_replays
from bluff_envs.search.agent import SearchAgent
from bluff_envs.search.distinct import once_each
from bluff_envs.search.evaluator import Evaluator, Positions
from bluff_envs.search.name import MAX_DEPTH, Budget
from bluff_envs.search.playouts import Simulator


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    return small_run(tmp_path_factory.mktemp("runs") / "first", steps=1, history=4).path


def test_it_finds_the_sure_win_that_an_untrained_network_misses(untrained):
    setup = {"start": 0, "coins": [7, 12], "hands": [["duke"], ["contessa"]], "lost": [["duke"], ["captain"]]}
    table, agent = Table("coup", 2, 0, setup), load_agent(f"{untrained}+search", seed=1)
    assert agent.network.probabilities(table.observe(0, history=4))[table.move_id("coup player_1")] < 0.3
    assert {table.move_name(agent.sit()(table).action) for _ in range(10)} == {"coup player_1"}


def test_it_beats_its_own_network(untrained):
    result = bluff_envs.evaluate(f"{untrained}+search:64", against=untrained, players=2, games=60).results[0]
    assert result.low > 0.5


@pytest.mark.parametrize(
    ("game", "setups", "moves"),
    [
        (
            "coup",
            [{"hands": [["duke"] * 2, [card] * 2, None]} for card in ("captain", "contessa")],
            ["2 steal player_0"],
        ),
        ("coyote", [{"cards": [card, 2, 3]} for card in (-10, 20)], ["2 bid 9"]),
    ],
)
def test_it_reads_only_its_seats_view(game, setups, moves):
    tables = [play(Table(game, 3, seed, setup | {"start": 2}), moves) for seed, setup in enumerate(setups)]
    for seed in range(4):
        first, second = (load_agent("pretrained+search:40", game, seed).sit()(table) for table in tables)
        assert first == second


@pytest.mark.parametrize("reads", [False, True])
def test_at_a_batchs_tables_hidden_cards_change_no_decision(reads):
    """Each table has a twin in which all that the seat to act cannot see is dealt anew, private events included."""
    agent = load_agent(reader("coup", base="champion-v1") if reads else "champion-v1+search:depth=8", worlds=8)
    batch, rows, rng = TableBatch("coup", 3, 4, seed=3), np.arange(3), np.random.default_rng(0)
    beliefs = PublicBeliefs(batch)
    for step in range(30):
        twins = Playouts(batch.game, copy_records(batch.states))
        twins.states["rng"] = step
        for row in rows:
            batch.game.kernels.resample(twins.states[row : row + 1], int(batch.to_act[row]))
        twins.states["ring"][..., 3][twins.states["ring"][..., 6] != 0b111111] = 0
        assert not np.array_equal(twins.refresh().states["hands"], batch.states["hands"])
        paired = PublicBeliefs(twins).begin_with(beliefs.likelihoods(rows))
        both = Positions(batch, rows, beliefs), Positions(twins, rows, paired)
        first, second = (agent.with_seed(step).search(each, None) for each in both)
        assert first == second
        actions = random_actions(batch.game, batch.masks, rng)
        beliefs.update(rows, actions, agent.network.policy)
        batch.step(actions)


@pytest.mark.slow
@pytest.mark.parametrize(("game", "base"), [("coup", "champion-v1"), ("coup", "pretrained"), ("coyote", "pretrained")])
def test_a_network_that_reads_beliefs_searches_and_advises_with_them(game, base):
    notes = []
    for network in (load_agent(base, game), reader(game, 0.0, base=base), reader(game, 3.0, base=base)):
        agent, rows = SearchAgent(network, "searcher", Budget(4, depth=8), 0), np.arange(2)
        seating = Seating(TableBatch(game, 2, 3, seed=1, **batch_needs([agent])), [agent])
        seating.seat(rows, [0] * 6)
        notes.append([])
        for _ in range(5):
            actions = seating.decide(rows)
            notes[-1].append(seating.remarks)
            seating.play(rows, actions)
    assert notes[0] == notes[1] != notes[2]
    table = Table(game, 3, 0)
    table.play(agent.sit()(table).action)
    likeliest = bluff_envs.advise(table, table.to_act, agent, worlds=2).moves[0]
    assert likeliest.probability == pytest.approx(network.probabilities_at(table).max())


def test_a_network_is_asked_once_for_each_distinct_row():
    rng, asked = np.random.default_rng(0), []
    inputs, masks = rng.integers(2, size=(500, 4)).astype(np.float32), rng.integers(2, size=(500, 2), dtype=np.int8)

    def join(inputs, masks):
        asked.append(len(inputs))
        return np.hstack([inputs, masks])

    assert np.array_equal(once_each(join, inputs, masks), np.hstack([inputs, masks]))
    assert asked == [64]


def test_the_champions_critic_foretells_its_payouts():
    agent, batch, rows = load_agent("champion-v1", seed=0), TableBatch("coup", 400, 4, seed=5), np.arange(400)
    evaluator, guesses = Evaluator(agent, 4), []
    while len(rows := rows[batch.to_act[rows] >= 0]):
        guesses.append((rows, batch.to_act[rows], evaluator.value(Positions(batch, rows, None))))
        batch.play(rows, agent.act_batch(batch.observations[rows], batch.masks[rows]))
    rows, seats, values = map(np.concatenate, zip(*guesses, strict=True))
    payouts = batch.payouts[rows, seats]
    assert np.mean((values - payouts) ** 2) < 0.85 * payouts.var()


def test_only_a_critic_of_the_payouts_stops_playouts(untrained):
    agent = load_agent(untrained)
    assert agent.has_critic and not load_agent("pretrained").has_critic
    plain, reads = load_agent("champion-v1"), reader("coup", base="champion-v1")
    assert Simulator(reads, reads, 4).depth < MAX_DEPTH == Simulator(plain, plain, 4).depth
    assert [Simulator(plain, plain, players, 8).depth for players in (2, 4)] == [MAX_DEPTH, 8]
    for other in ({"gamma": 0.9}, {"shaping": {"coins": 0.1}}):
        agent.training = {"config": other}
        assert not agent.has_critic


def test_results_repeat_at_any_concurrency_and_files_keep_the_pinned_name(tmp_path):
    played = {"against": "honest", "players": 2, "games": 6, "seed": 2}
    first = bluff_envs.evaluate("Champion + search:16", replays=tmp_path / "a.jsonl", **played)
    bluff_envs.evaluate("champion+search:worlds=16", replays=tmp_path / "b.jsonl", concurrency=3, **played)
    assert (tmp_path / "a.jsonl").read_text() == (tmp_path / "b.jsonl").read_text()
    assert first.results[0].agent == "champion-v2+search:worlds=16"
    assert "champion-v2+search:worlds=16" in next(read_replays(tmp_path / "a.jsonl")).agents


def test_the_budget_comes_from_the_name_or_a_keyword():
    assert load_agent("pretrained+search").budget.worlds == 512
    assert load_agent("pretrained+search:8,weight=5", worlds=32).name == "pretrained+search:worlds=32,weight=5"
    assert load_agent(load_agent("pretrained"), worlds=8).name == "pretrained+search:worlds=8"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("honest+search", "not a network"),
        ("pretrained+search+search", "not a network|no agent|Unknown agent"),
        ("pretrained+search:0", "worlds must be"),
        ("pretrained+search:2.5", "worlds must be"),
        ("pretrained+search:1e9", "worlds must be"),
        ("pretrained+search:depth=0", "depth must be"),
        ("pretrained+search:many", "needs a number"),
        ("pretrained+search:world=3", "Did you mean 'worlds'"),
    ],
)
def test_a_bad_name_is_refused(name, message):
    with pytest.raises(BadInput, match=message):
        load_agent(name)


def test_it_sits_in_an_env_and_in_training_and_a_config_cannot_run_code_through_it(tmp_path):
    import gymnasium

    env = gymnasium.make("bluff_envs/Coup-v0", num_players=2, opponents="pretrained+search:2")
    env.reset(seed=1)
    assert env.step(int(np.argmax(env.action_masks())))[0] is not None
    small = {"n_envs": 2, "n_steps": 4, "batch_size": 4, "players": 2, "steps": 8}
    assert small_run(tmp_path / "run", opponent="champion+search:2", **small).config["opponent"] == [
        "champion-v2+search:worlds=2"
    ]
    with pytest.raises(BadInput, match="n_envs=64 or fewer"):
        bluff_envs.exploit("pretrained+search", out=tmp_path / "slow")
    (tmp_path / "config.yaml").write_text("opponent: os:getcwd+search")
    with pytest.raises(BadInput, match="--opponent"):
        bluff_envs.train(tmp_path / "config.yaml", out=tmp_path / "other")


def test_a_users_game_has_it(kuhn, tmp_path):
    run = small_run(tmp_path / "kuhn", game="kuhn", steps=1)
    table = next(x for seed in range(99) if (x := Table("kuhn", seed=seed)).snapshot()["cards"][1] == "king")
    table.play("bet")
    assert table.move_name(load_agent(f"{run.path}+search", seed=1).sit()(table).action) == "bet"


def test_exploit_attacks_by_search_without_training(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = bluff_envs.exploit(
        "honest", attacker="search", worlds=16, players=2, games=30, json="a.json", html="a.html"
    )
    assert report.above_par > 0.1
    assert json.loads((tmp_path / "a.json").read_text())["exploit"]["worlds"] == 16
    assert "searched 16 worlds" in (tmp_path / "a.html").read_text(encoding="utf-8")
    assert not (tmp_path / "runs").exists()
    with pytest.raises(BadInput, match="steps is for an attacker that is trained"):
        bluff_envs.exploit("honest", attacker="search", steps=100)
