"""What Coup players remember, kept up for the observation. All of it is public but the returned cards."""

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.state import NOBODY, State
from bluff_envs.games.coup.state import (
    AMBASSADOR,
    ASSASSINATE,
    CAPTAIN,
    CHARACTERS,
    CONTESSA,
    DUKE,
    FOREIGN_AID,
    INCOME,
)


@rule
def note_action(s: State) -> None:
    if s.action == INCOME or s.action == FOREIGN_AID:
        s.skipped_tax[s.actor] += 1


@rule
def note_claim(s: State) -> None:
    s.claims[s.claimant, s.claim] += 1


@rule
def note_chance_to_challenge(s: State, taken: bool) -> None:
    s.chances[s.to_act] += 1
    s.challenges[s.to_act] += taken


@rule
def note_block_passed_up(s: State) -> None:
    if s.action == FOREIGN_AID:
        s.passed_up[s.to_act, DUKE] += 1
    elif s.action == ASSASSINATE:
        s.passed_up[s.to_act, CONTESSA] += 1
    else:
        s.passed_up[s.to_act, CAPTAIN] += 1
        s.passed_up[s.to_act, AMBASSADOR] += 1


@rule
def note_caught(s: State) -> None:
    s.caught[s.claimant] += 1
    s.claims[s.claimant, s.claim] = 0
    s.passed_up[s.claimant, s.claim] += 1


@rule
def note_proof(s: State) -> None:
    """The shown card is replaced. Claims about the other card still stand."""
    s.proved[s.claimant] += 1
    s.claims[s.claimant, s.claim] = 0
    _forget(s, int(s.claimant), s.influence[s.claimant] == 1)


@rule
def note_loss(s: State, seat: int, card: int) -> None:
    s.claims[seat, card] = 0


@rule
def note_exchange(s: State) -> None:
    s.exchanges[s.actor] += 1
    _forget(s, int(s.actor), True)


@rule
def note_return(s: State, card: int) -> None:
    s.returned_by = s.actor
    s.returned[card] += 1


@rule
def forget_returned(s: State) -> None:
    """After any draw, nobody knows a card of the deck."""
    s.returned_by = NOBODY
    for card in range(CHARACTERS):
        s.returned[card] = 0


@rule
def _forget(s: State, seat: int, whole_hand: bool) -> None:
    s.skipped_tax[seat] = 0
    for card in range(CHARACTERS):
        s.passed_up[seat, card] = 0
        if whole_hand:
            s.claims[seat, card] = 0
