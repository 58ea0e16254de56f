"""Liar's Dice and its Perudo variant, for 2 to 6 players."""

from importlib.resources import files

from bluff_envs.engine import Bot, EventKind, Game, Horizon, Limits, Option, described_by
from bluff_envs.games.liars_dice import bots, observation, position, rules

LIARS_DICE = Game(
    name="liars_dice",
    title="Liar's Dice",
    rules=files(__name__).joinpath("rules.txt").read_text(encoding="utf-8"),
    players=range(2, 7),
    default_players=4,
    options=(
        Option("variant", "base", "the base game, or Perudo", choices=rules.VARIANTS),
        Option("dice", rules.MAX_DICE, "each player's dice", low=1, high=rules.MAX_DICE, listed=False),
        Option("faces", rules.FACES, "the faces of a die", low=2, high=rules.FACES, listed=False),
        Option("one_round", False, "at a table of two, the first challenge decides the game", listed=False),
    ),
    check_table=position.check_table,
    limits=lambda options: Limits(rules.MOST * (rules.CHALLENGE + 1), -1 / (options["num_players"] - 1), 1.0, True),
    cards=range(1, rules.FACES + 1),
    moves=(*(f"bid x{face + 1} +{k}" for face in range(rules.FACES) for k in range(rules.MOST)), "challenge"),
    move_notes="xF +k bids the face F, and k dice more than the lowest legal bid of that face.",
    events=(
        EventKind("round", "round {number} began, with {seat} to open"),
        EventKind("roll", "{seat} rolled a {card}", "{seat} rolled a die", any_order=True),
        EventKind("bid", "{seat} bid {number}x{card}"),
        EventKind("show", "{seat} had {number}x{card}"),
        EventKind("count", "the table had {number}x{card}, with any wild dice"),
        EventKind("lose", "{seat} lost a die"),
        EventKind("palifico", "{seat} had one die left, so the round was a palifico"),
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
    rewind=position.rewind,
    horizon=Horizon("round_number", position.prospects),
    claim_facts=position.claim_facts,
    describe=described_by(position.scene),
    scene=position.scene,
    showdown=position.showdown,
    name_moves=position.name_moves,
    bots={name: Bot(bots.play_style, style) for name, style in bots.STYLES.items()},
    style_policy=bots.play_style,
    traits=bots.TRAITS,
)
