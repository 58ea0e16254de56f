"""A game from outside the package, with stakes and without bots or claims: examples/kuhn.py."""

import pytest

from bluff_envs import evaluate, tournament

pytestmark = pytest.mark.usefixtures("kuhn")


class AlwaysBet:
    def act(self, observation):
        return 1


def test_the_intervals_hold_the_exact_values():
    # A random player folds to a bet half the time, and showdowns are even. It faces a bet in every game as the
    # second player, and in half as the first: so 3/8 of the games are folds, which pay 1.
    reports = [evaluate(AlwaysBet, game="kuhn", games=20_000, seed=seed) for seed in range(6)]
    rows = [each.results[0] for each in reports]
    assert sum(row.low < 3 / 8 + 5 / 16 < row.high for row in rows) >= 5  # one interval in twenty should miss
    assert sum(row.payout_low < 3 / 8 < row.payout_high for row in rows) >= 5
    assert all(row.high < row.low + 0.02 and row.payout_high < row.payout_low + 0.05 for row in rows)
    report, row = reports[0], rows[0]
    assert (row.against, row.behaviour.bluff_rate, row.behaviour.challenge_rate) == ("random", None, None)
    assert f"{row.payout_low:+.3f} to" in str(report)


def test_it_gets_a_tournament_and_a_page(tmp_path):
    best, other = tournament(["random", AlwaysBet], game="kuhn", games=500, html=tmp_path / "page.html").ratings
    assert best.agent == "AlwaysBet" and best.low > other.high
    assert "Kuhn tournament" in (tmp_path / "page.html").read_text(encoding="utf-8")
