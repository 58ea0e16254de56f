"""Coup, for 2 to 6 players."""

from bluff_envs.engine.game import Bot, Game
from bluff_envs.engine.options import Option
from bluff_envs.games.coup import beliefs, bots, expert, hands, observation, picture, position, rules, state, text
from bluff_envs.games.coup.hand_facts import HAND_FACTS

OPTIONS = (
    Option("max_turns", 500, "declared actions before the game is truncated", low=1, high=1_000_000),
    Option("duel_handicap", False, "at a table of two, the first player starts with one coin fewer"),
    Option("starting_coins", state.STARTING_COINS, "each seat's coins", high=state.MAX_COINS, listed=False),
    Option("copies", state.COPIES, "cards of each character", low=1, high=state.MAX_COPIES, listed=False),
    *(Option(name, *rule, high=state.MAX_PRICE, listed=False) for name, rule in state.HOUSE_RULES.items()),
)

COUP = Game(
    name="coup",
    version=0,
    rules=text.word_rules({each.name: each.default for each in OPTIONS}),
    word_rules=text.word_rules,
    players=range(2, 7),
    default_players=4,
    options=OPTIONS,
    check_table=position.check_table,
    cards=state.CARDS,
    moves=text.MOVES,
    move_notes="+k is the kth living opponent, counted clockwise from the actor.",
    events=text.EVENTS,
    state=state.FIELDS,
    observation=observation.OBSERVATION,
    observation_notes="A field with six places has the observer first, and then the other living seats clockwise.",
    secrets=observation.SECRETS,
    deal=rules.deal,
    begin=rules.begin,
    legal=rules.legal,
    play=rules.play,
    observe=observation.observe,
    observe_secrets=observation.observe_secrets,
    resample=rules.resample,
    snapshot=position.snapshot,
    conceal=position.conceal,
    arrange=position.arrange,
    arrange_redeals=True,
    limits=position.limits,
    hands=hands.HANDS,
    hand_facts=HAND_FACTS,
    mend_deal=beliefs.mend_deal,
    infer=beliefs.infer,
    hidden_facts=position.hidden_facts,
    claim_facts=position.claim_facts,
    describe=text.describe,
    scene=picture.scene,
    name_moves=text.name_moves,
    bots={
        "honest": Bot(bots.play_style, bots.HONEST),
        "bluffer": Bot(bots.play_style, bots.BLUFFER),
        "skeptic": Bot(bots.play_style, bots.SKEPTIC),
        "expert": Bot(expert.play_expert, expert.WEIGHTS),
    },
    style_policy=bots.play_style,
    traits=bots.TRAITS,
    recipe={
        "average": 0.1,
        "ent_coef": [0.03, 0.003],
        "endgame_ent_coef": [0.12, 0.04],
        "barrier_coef": [0.008, 0.0],
        "endgame_kl_coef": 1.2,
    },
)
