"""What must hold of every table of a batch after every step. The tests and benchmarks/soak.py share these."""

import numpy as np

SEATS = np.arange(6)


class Invariants:
    def __init__(self, batch):
        self.batch = batch
        self.states = batch._states
        self.rows = np.arange(batch.size)
        self.seated = batch.num_players[:, None] > SEATS
        self.space = batch.game.observation_space(batch.history)
        self.check_game = {"coup": self.check_coup, "coyote": self.check_coyote}[batch.game.name]
        self.event_counts = self.states["event_count"].copy()

    def check(self):
        batch = self.batch
        assert batch.masks.any(axis=1).all(), "the seat to act has no legal move"
        assert not batch.masks[:, batch.game.noop].any(), "the no-op is legal"
        assert batch.to_act.min() >= 0 and batch.alive[self.rows, batch.to_act].all(), "a seat that is out is asked"
        assert not (batch.alive & ~self.seated).any(), "a seat beyond the table is alive"
        assert (batch.alive @ 2**SEATS == self.states["living"]).all(), "living does not follow alive"
        assert (batch.observations.min(axis=0) >= self.space.low).all(), "an observation is below its space"
        assert (batch.observations.max(axis=0) <= self.space.high).all(), "an observation is above its space"
        emitted = self.states["event_count"] - self.event_counts
        assert emitted.min() >= 0 and emitted.max() <= 64, "one move may overrun the ring of events"
        self.event_counts += emitted
        self.check_rewards()
        self.check_game(self.states, batch.alive)

    def check_rewards(self):
        batch = self.batch
        ended = np.flatnonzero(batch.done)
        rewards, seated, cut = batch.rewards[ended], self.seated[ended], batch.truncated[ended]
        assert np.count_nonzero(batch.rewards) == np.count_nonzero(rewards), "a reward came before the end"
        assert batch.truncated.sum() == cut.sum(), "a game is truncated but not done"
        loss = -1 / (seated.sum(axis=1, keepdims=True) - 1)
        best = np.where(cut, 0.0, 1.0)[:, None]
        assert np.where(seated, (rewards == loss) | (rewards == best), rewards == 0).all(), "a payout is wrong"
        assert (abs(rewards[~cut].sum(axis=1)) < 1e-12).all(), "a finished game does not sum to zero"
        assert (((rewards == 0) & seated)[cut].sum(axis=1) >= 2).all(), "a truncated game had a winner"

    def check_coup(self, s, alive):
        hands, influence, coins = s["hands"].copy(), s["influence"].copy(), s["coins"].copy()
        assert (np.einsum("tsc->tc", hands) + s["deck"] + s["face_up"] == s["copies"][:, None]).all(), (
            "cards are not conserved"
        )
        assert hands.min() >= 0 and s["deck"].min() >= 0, "a card was taken from nowhere"
        held = np.einsum("tsc->ts", hands)
        held[self.rows, s["actor"]] -= s["returns_left"]
        assert (held == influence).all(), "a hand has the wrong size"
        assert (influence + s["lost_count"] == 2 * self.seated).all(), "influence is not conserved"
        assert ((influence > 0) == alive).all(), "alive does not follow influence"
        assert coins.min() >= 0 and coins.max() <= 12, "coins are out of range"
        assert (s["turns"] <= s["max_turns"]).all(), "a game ran past max_turns"

    def check_coyote(self, s, alive):
        cards, opened, closed = s["cards"].copy(), s["open"].copy(), s["closed"].copy()
        dealt = np.column_stack([cards, s["centre"], s["extra"]])
        rest = (1 << s["deck"]) * (np.arange(17) >= s["top"][:, None])
        # A bit a card: 17 powers of two add up to 17 ones only if they all differ. No card is -1, and adds nothing.
        assert (np.einsum("tc->t", (1 << dealt + 1) >> 1) + np.einsum("tc->t", rest) == 2**17 - 1).all(), (
            "cards are not conserved"
        )
        assert (np.einsum("tc->t", (dealt >= 0).view(np.int8)) == s["top"]).all(), "cards are not conserved"
        assert ((cards >= 0) == alive).all(), "the living are not the ones with cards"
        assert min(opened.min(), closed.min()) >= 0 and (opened + closed).max() <= 3, "peek cards are out of range"
        assert ((opened + closed > 0) == alive).all(), "alive does not follow the peek cards"
        assert (np.einsum("ts->t", opened + closed) + s["round_number"] - 1 == 3 * s["num_players"]).all(), (
            "a round did not cost one peek card"
        )
        assert s["bid"].min() >= -16 and s["bid"].max() <= 80, "the bid is out of range"

    def check_counters(self):
        """No count has wrapped round: only the fields that may be negative are."""
        signed = {"ring", "payout", "winner", "target", "claimant", "claim", "challenger", "bidder", "coyote_holder"}
        signed |= {"cards", "extra", "guess", "bid", "last_bid", "last_leap", "returned_by"}
        for name in self.states.dtype.names:
            values = self.states[name]
            assert np.isfinite(values).all(), f"{name} is not finite"
            if name not in signed and values.dtype.kind == "i":
                assert values.min() >= 0, f"{name} is negative"
                assert values.max() < np.iinfo(values.dtype).max // 2, f"{name} is near overflow"
