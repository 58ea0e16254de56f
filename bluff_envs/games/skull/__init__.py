"""Skull, for 2 to 6 players."""

from importlib.resources import files

from bluff_envs.engine import Bot, EventKind, Game, Limits, described_by
from bluff_envs.games.skull import bots, observation, position, rules

SKULL = Game(
    name="skull",
    rules=files(__name__).joinpath("rules.txt").read_text(encoding="utf-8"),
    players=range(2, 7),
    default_players=4,
    limits=lambda options: Limits(
        5 * options["num_players"] * 4 * rules.MOST, -1 / (options["num_players"] - 1), 1.0, True
    ),
    cards=rules.CARDS,
    moves=position.MOVES,
    move_notes="+k is the kth living opponent, counted clockwise from the bidder.",
    events=(
        EventKind("round", "round {number} began, with {seat} to start"),
        EventKind("place", "{seat} laid a {card}", "{seat} laid a disc"),
        EventKind("bid", "{seat} bid {number}"),
        EventKind("pass", "{seat} passed"),
        EventKind("flip", "{target} had to show a {card}"),
        EventKind("score", "{seat} scored point {number}"),
        EventKind("discard", "{seat} lost a {card}", "{seat} lost a disc"),
    ),
    state=rules.FIELDS,
    hidden=rules.HIDDEN_HANDS,
    observation=observation.OBSERVATION,
    observation_notes="A field with six places has the observer first, and then the other living seats clockwise.",
    deal=rules.deal,
    begin=rules.begin,
    legal=rules.legal,
    play=rules.play,
    observe=observation.observe,
    snapshot=position.snapshot,
    conceal=position.conceal,
    arrange=position.arrange,
    arrange_redeals=True,
    challenges=(),
    claim_facts=position.claim_facts,
    describe=described_by(position.scene),
    scene=position.scene,
    name_moves=position.name_moves,
    bots={name: Bot(bots.play_style, style) for name, style in bots.STYLES.items()},
    style_policy=bots.play_style,
    traits=bots.TRAITS,
)
