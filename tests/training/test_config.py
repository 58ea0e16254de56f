import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from small_runs import ROOT
from training.config_table import rows

from bluff_envs import BadInput
from bluff_envs.ppo.config import Config
from bluff_envs.training.config_file import config_text
from bluff_envs.training.request import Request

CLEAN = "game: coyote\nvariant: trickster\nsteps: 1000000\nlearning_rate: 0.0003\nnormalize_advantage: false\n"
FUZZ = settings(max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@pytest.fixture
def resolve(tmp_path):
    def resolve(content, *overrides, **flags):
        file = tmp_path / "my config.yaml"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return Request.of(file, overrides, flags).resolve()

    return resolve


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("0.0003", "3e-4").replace("1000000", "1e6"),
        CLEAN.replace("1000000", "1_000_000"),
        CLEAN.replace("1000000", "1,000,000"),
        CLEAN.replace("1000000", '"1000000.0"'),
        CLEAN.upper(),
        CLEAN.replace("_", "-").replace("false", "No"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " \t\n").replace(": ", ":\t"),
        CLEAN.replace("trickster", "[trickster]  # a remark"),
        f"---\nformat_version: 3\n{CLEAN}opponent:\n",
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")),
    ],
)
def test_configs_as_people_save_them(resolve, content):
    config = resolve(content)
    assert config == resolve(CLEAN)
    assert (config.steps, config.learning_rate, config.variant) == (10**6, [3e-4, 3e-4], ["trickster"])


def test_an_rl_zoo_file_is_taken(resolve):
    config = resolve("policy: 'MlpPolicy'\nn_timesteps: !!float 2e3\nlearning_rate: lin_4e-4\nclip_range: lin_0.2")
    assert (config.steps, config.learning_rate, config.clip_range) == (2000, [4e-4, 0], [0.2, 0])
    assert resolve("activation_fn: nn.LeakyReLU").activation_fn == "leaky_relu"
    with pytest.raises(BadInput, match=r"\[start, end\]"):
        resolve("{}", learning_rate=lambda remaining: remaining)
    assert resolve("minutes: 1", total_timesteps=7).steps == 7


def test_flags_override_set_which_overrides_the_file(resolve):
    config = resolve("seed: 1\nn_envs: 1\nn_steps: 1\nminutes: 2", "seed=2", "n_envs=2", seed="3", steps="1e3")
    assert (config.seed, config.n_envs, config.n_steps, config.steps, config.minutes) == (3, 2, 1, 1000, None)


def test_defaults_and_entries_of_mappings(resolve):
    config = resolve("{}", "bots.honest=0", "options.max_turns=1e2", "options.duel_handicap=yes", "shaping.coins=0.01")
    assert (config.game, config.players, config.minutes) == ("coup", [2, 3, 4, 5, 6], 5)
    assert config.options == {"max_turns": 100, "duel_handicap": True}
    assert config.bots["honest"] == 0 < config.bots["bluffer"]


def test_a_printed_config_reads_back(resolve):
    config = resolve(CLEAN, "out='007'", "bots={'style:bluff=0.1..0.2': 1}", "ent_coef=[1e-7, 0]")
    assert config.out == "007"
    assert resolve(config_text(config)) == config


def test_home_is_expanded(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "a b.yaml").write_text("seed: 9")
    assert Request.of("~/a b.yaml", [], {}).resolve().seed == 9


BOMB = "a: &a [1,1,1,1,1,1,1,1,1]\n" + "".join(
    f"{name}: &{name} [{','.join(['*' + before] * 9)}]\n" for before, name in zip("abcdefgh", "bcdefghi", strict=True)
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("learning_rat: 1", r"my config.yaml: 'learning_rat'. Did you mean 'learning_rate'"),
        ("seed: 1\nSeed: 2", "repeats the key 'Seed' at line 2"),
        ("bots: {honest: 1, honest: 2}", "repeats the key"),
        ("gamma: 1.5", r"gamma in .*my config.yaml cannot be .*1.5"),
        ("gamma: 0,5", "written like 0.5"),
        ("steps: 1,000", "written like"),
        ("steps: 2.5", "steps"),
        ("steps: 1e999999", "steps"),
        ("learning_rate: nan", "finite"),
        ("steps: 10\nminutes: 1", "only one"),
        ("game: cop", "Did you mean 'coup'"),
        ("vary: {gamma: [0.9, 1]}", "Give it to sweep"),
        ("players: 7", "players cannot be 7"),
        ("variant: trickster", "Unknown variant.*--game coyote"),
        ("options: {max_turn: 3}", "Did you mean 'max_turns'"),
        ("bots: {honset: 1}", "Did you mean 'honest'"),
        ("shaping: {coin: 1}", "Did you mean 'coins'"),
        ("{self_play: 0, past: 0, bots: {}}", "league is empty"),
        ("n_envs: 1e6", "over the limit"),
        ("net_arch: [100000]", "8192"),
        ("format_version: 4", "Upgrade"),
        ("network: os:system", "--network"),
        ("loss: os:system", "--set loss="),
        ("steps: 5\nn_timesteps: 6", "keep one"),
        ("Coup-v0:\n  n_timesteps: 5", "stand under a heading.*game: coup"),
        ("policy_kwargs: dict(net_arch=[64])\nnormalize: true", "policy_kwargs: write net_arch.*normalize: "),
        ("net_arch: {pi: [64], vf: [64]}", "as critic_arch"),
        ("net_arch: small", "as critic_arch"),
        ("policy: CnnPolicy", "--network"),
        ("learning_rate: lin_fast", "must be a number"),
        ("out: !!python/object/apply:os.getcwd []", "tag"),
        ("# nothing", "is empty"),
        ("- 1", "key: value"),
        ("a: [1", "not valid YAML"),
        (b"out: caf\xe9", "not UTF-8"),
        pytest.param(BOMB, "aliases", id="aliases"),
        ("a: &a [*a]", "aliases"),
        pytest.param("a: " + "[" * 5000, "levels", id="deep"),
        pytest.param("#" * 70_000, "over the limit", id="long"),
    ],
)
def test_mistakes_are_named(resolve, content, message):
    with pytest.raises(BadInput, match=message):
        resolve(content)


@FUZZ
@given(st.binary(max_size=80) | st.text("seed: [1,{}]&*!'\"\n-#|>?%e.", max_size=60))
def test_any_file_is_read_or_refused(resolve, content):
    with contextlib.suppress(BadInput):
        assert isinstance(resolve(content), Config)


@FUZZ
@given(st.sampled_from(sorted(Config.model_fields)), st.text("0123456789e-_.,[]{}: acoupnl~", max_size=12))
def test_any_value_is_taken_or_refused(resolve, key, text):
    with contextlib.suppress(BadInput):
        assert isinstance(resolve("{}", f"{key}={text}"), Config)


@pytest.mark.parametrize(
    "file", sorted([*ROOT.glob("configs/*.yaml"), *ROOT.glob("bluff_envs/agents/pretrained/*.yaml")])
)
def test_shipped_configs_are_valid_and_leave_out_the_expert(file):
    config = Request.of(file, [], {}).resolve()
    assert "expert" not in [*config.bots, *config.opponent]


def test_the_manual_lists_every_key_with_its_default():
    page = (ROOT / "docs" / "reference" / "training.md").read_text(encoding="utf-8")
    assert "\n".join(rows()) in page, "Paste in the output of: python tests/training/config_table.py"


@pytest.mark.parametrize(
    ("config", "key", "by_size"),
    [
        ({"by_players": {4: {"ent_coef": 0.05}}}, "endgame_ent_coef", [0.12, 0.12, 0]),
        ({"by_players": {4: {"kl_coef": 0.1}}}, "endgame_kl_coef", [1.2, 1.2, 0]),
        ({"by_players": {4: {"kl_coef": 0.1}}, "duel_kl_coef": 0.5}, "endgame_kl_coef", [0.5, 0.5, 0.5]),
        ({"by_players": {4: {"kl_coef": 0.1}}, "format_version": 2}, "endgame_kl_coef", [0, 0, 0]),
        ({"by_players": {2: {"endgame_ent_coef": 0.3}}, "duel_kl_coef": 0.5}, "endgame_ent_coef", [0.3, 0.12, 0.12]),
    ],
)
def test_a_value_for_one_table_size_leaves_the_others_alone(config, key, by_size):
    resolved = Request.of(config, [], {}).resolve()
    assert [resolved.at(size, key)[0] for size in (2, 3, 4)] == by_size
