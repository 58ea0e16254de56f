"""Coyote and its Trickster variant, for 3 to 6 players."""

from importlib.resources import files

from bluff_envs.engine.game import Bot, Game
from bluff_envs.engine.options import Option
from bluff_envs.games.coyote import bots, expert, hands, observation, picture, position, prospects, rules, state, text
from bluff_envs.games.coyote.hand_facts import HAND_FACTS

COYOTE = Game(
    name="coyote",
    version=0,
    rules=files(__name__).joinpath("rules.txt").read_text(encoding="utf-8"),
    players=range(3, 7),
    default_players=4,
    options=(Option("variant", "base", "the base game, or Trickster", choices=state.VARIANTS),),
    cards=state.CARDS,
    moves=text.MOVES,
    move_notes="+k bids k more than the standing bid. With no bid yet, +1 bids -15.",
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
    rewind=position.rewind,
    horizon=prospects.HORIZON,
    hidden_facts=position.hidden_facts,
    claim_facts=position.claim_facts,
    describe=text.describe,
    scene=picture.scene,
    showdown=picture.showdown,
    name_moves=text.name_moves,
    bots={
        "honest": Bot(bots.play_style, bots.HONEST),
        "bluffer": Bot(bots.play_style, bots.BLUFFER),
        "skeptic": Bot(bots.play_style, bots.SKEPTIC),
        "expert": Bot(expert.play_expert, expert.WEIGHTS),
    },
    style_policy=bots.play_style,
    traits=bots.TRAITS,
)
