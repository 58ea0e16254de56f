"""An agent against simple, mostly honest bots that are not on the ladder, and that no run has trained against."""

import argparse
from typing import Any

import bluff_envs
from bluff_envs.agents.bots import BotAgent
from bluff_envs.engine import Bot, rule
from bluff_envs.engine.randomness import any_legal, below, chance
from bluff_envs.games.coup import state as coup
from bluff_envs.games.coup.rules import targeted
from bluff_envs.games.coyote import state as coyote
from bluff_envs.games.places import count_rivals

NOW_AND_THEN = 0.1


@rule
def play_coup(o: Any, mask: Any, style: Any, dice: Any) -> int:
    """Use the best card held on a random target, block with a real card, and now and then lie or doubt."""
    if o.phase[coup.ASK_ACTION]:
        target = 1 + below(dice, count_rivals(o))
        if o.can_coup[0]:
            return targeted(coup.COUP, target)
        if o.hand[coup.ASSASSIN] and o.can_assassinate[0]:
            return targeted(coup.ASSASSINATE, target)
        if o.hand[coup.DUKE] or chance(dice, NOW_AND_THEN):
            return coup.TAX
        if o.hand[coup.CAPTAIN] and o.coins[target] >= 2:
            return targeted(coup.STEAL, target)
        return coup.FOREIGN_AID if chance(dice, 0.5) else coup.INCOME
    if mask[coup.CHALLENGE]:
        return coup.CHALLENGE if o.claim_unseen[0] or chance(dice, NOW_AND_THEN) else coup.PASS
    for index, card in enumerate(coup.BLOCKERS):
        if mask[coup.FIRST_BLOCK + index] and (o.hand[card] or (card == coup.CONTESSA and o.influence[0] == 1)):
            return coup.FIRST_BLOCK + index
    for card in range(coup.CHARACTERS):
        if o.phase[coup.ASK_PROOF] and o.claim[card] and o.hand[card]:
            return coup.FIRST_REVEAL + card
    return coup.PASS if mask[coup.PASS] else any_legal(dice, mask)


@rule
def play_coyote(o: Any, mask: Any, style: Any, dice: Any) -> int:
    """Open well below the expected total, raise by a little, and challenge above it."""
    if mask[coyote.DISCARD_CLOSED]:
        return coyote.DISCARD_CLOSED
    if mask[coyote.POINT_BIDDER]:
        return coyote.POINT_BIDDER if o.room >= 0 else coyote.POINT_CHALLENGER
    if mask[coyote.CHALLENGE] and (o.room < 0 or not mask[0]):
        return coyote.CHALLENGE
    if mask[coyote.PEEK] and not o.peeked[0] and o.room < 4:
        return coyote.PEEK
    step = int(o.room) - 8 if o.phase[coyote.ASK_OPENING] else below(dice, 3) if o.room > 4 else 0
    step += 4 * chance(dice, NOW_AND_THEN)
    return max(min(step, coyote.HIGHEST_BID - int(o.bid) - 1), 0)


STRANGERS = {"coup": (play_coup, [2, 4, 6]), "coyote": (play_coyote, [3, 4, 6])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent", nargs="?", default="pretrained")
    parser.add_argument("--game", nargs="+", choices=STRANGERS, default=list(STRANGERS))
    parser.add_argument("--games", type=int, default=10_000)
    args = parser.parse_args()
    for game in args.game:
        policy, sizes = STRANGERS[game]
        stranger = BotAgent(bluff_envs.get_game(game), "stranger", Bot(policy))
        report = bluff_envs.evaluate(args.agent, game=game, against=stranger, players=sizes, games=args.games)
        report.show(behaviour=False)


if __name__ == "__main__":
    main()
