"""A Coup bot that never lies. Try it: bluff-envs evaluate examples/rule_bot.py:RuleBot"""

from bluff_envs import BadInput, View


class RuleBot:
    def choose(self, view: View) -> str:
        if view.game.name != "coup":
            raise BadInput(f"RuleBot plays coup, not {view.game.name}. Use --game coup.")
        hand, fields = view.snapshot()["hands"][view.seat], view.fields
        wishes = ["coup", *(f"block {card}" for card in hand)]
        wishes += ["challenge"] if fields["claim_unseen"][0] else []  # every copy of the claimed card is accounted for
        wishes += [move for card, move in [("assassin", "assassinate"), ("duke", "tax")] if card in hand]
        wishes += ["income", "pass", f"reveal {view.snapshot()['claim']}", "reveal", "return"]
        return next(move for wish in wishes for move in view.legal_moves() if move.startswith(wish))
