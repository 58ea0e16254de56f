"""The rules of Coup, in the order of a turn. `rules.txt` has them in words."""

from bluff_envs.engine.compiling import rule
from bluff_envs.engine.events import CAUGHT, CHALLENGED, NONE, UPHELD, emit, mark_claim, only
from bluff_envs.engine.randomness import below, draw_card
from bluff_envs.engine.state import NOBODY, State, count_living, eliminate, next_living, seat_at, truncate
from bluff_envs.games.coup import memory
from bluff_envs.games.coup.state import (
    ASK_ACTION,
    ASK_BLOCK,
    ASK_CHALLENGE_ACTION,
    ASK_CHALLENGE_BLOCK,
    ASK_HIT,
    ASK_PENALTY,
    ASK_PROOF,
    ASK_RETURN,
    ASSASSINATE,
    BLOCK_AMBASSADOR,
    BLOCK_CAPTAIN,
    BLOCK_CONTESSA,
    BLOCK_DUKE,
    BLOCKED,
    BLOCKERS,
    CHALLENGE,
    CHARACTERS,
    CLAIMS,
    COUP,
    DEALT,
    DECLARED,
    DREW,
    EXCHANGE,
    EXCHANGED,
    FIRST_BLOCK,
    FIRST_RETURN,
    FIRST_REVEAL,
    FIRST_TARGETED,
    FOREIGN_AID,
    GAINED,
    HAND_SIZE,
    INCOME,
    LOST,
    NO_CARD,
    PASS,
    PASSED,
    REFUNDED,
    RETURNED,
    SHOWED,
    STEAL,
    STOLE,
    TARGETS,
    TAX,
)

# The start of a game


@rule
def deal(s: State) -> None:
    for card in range(CHARACTERS):
        s.deck[card] = s.copies
    for seat in range(s.num_players):
        s.influence[seat] = HAND_SIZE
        s.coins[seat] = s.starting_coins
        for _ in range(HAND_SIZE):
            s.hands[seat, take_from_deck(s)] += 1
    memory.forget_returned(s)
    start_turn(s, below(s, int(s.num_players)))
    apply_handicap(s)


@rule
def apply_handicap(s: State) -> None:
    if s.duel_handicap and s.num_players == 2:
        s.coins[s.actor] = s.starting_coins - 1


@rule
def begin(s: State) -> None:
    for seat in range(s.num_players):
        for card in range(CHARACTERS):
            for _ in range(s.hands[seat, card]):
                emit(s, DEALT, seat, NONE, card, NONE, only(seat))


# Moves


@rule
def targeted(action: int, place: int) -> int:
    """The move id of an action against the living opponent `place` steps clockwise."""
    return FIRST_TARGETED + (action - STEAL) * TARGETS + place - 1


@rule
def cost(options: State, action: int) -> int:
    """`options` is a table's record, or a bot's style."""
    return int(options.coup_cost if action == COUP else options.assassination_cost if action == ASSASSINATE else 0)


@rule
def from_treasury(options: State, action: int) -> int:
    if action == INCOME:
        return int(options.income_gain)
    return int(options.foreign_aid_gain if action == FOREIGN_AID else options.tax_gain if action == TAX else 0)


@rule
def legal(s: State) -> None:
    if s.phase == ASK_ACTION:
        coins = s.coins[s.actor]
        free, assassinates, coups = coins < s.forced_coup, coins >= s.assassination_cost, coins >= s.coup_cost
        for action in range(STEAL):
            s.legal[action] = free
        for place in range(1, count_living(s)):
            s.legal[targeted(STEAL, place)] = free
            s.legal[targeted(ASSASSINATE, place)] = free & assassinates
            s.legal[targeted(COUP, place)] = coups
    elif s.phase == ASK_CHALLENGE_ACTION or s.phase == ASK_CHALLENGE_BLOCK:
        s.legal[PASS] = s.legal[CHALLENGE] = 1
    elif s.phase == ASK_BLOCK:
        s.legal[PASS] = 1
        s.legal[BLOCK_DUKE] = s.action == FOREIGN_AID
        s.legal[BLOCK_CAPTAIN] = s.legal[BLOCK_AMBASSADOR] = s.action == STEAL
        s.legal[BLOCK_CONTESSA] = s.action == ASSASSINATE
    else:
        first = FIRST_RETURN if s.phase == ASK_RETURN else FIRST_REVEAL
        for card in range(CHARACTERS):
            s.legal[first + card] = s.hands[s.to_act, card] > 0


@rule
def play(s: State, move: int) -> None:
    if s.phase == ASK_ACTION:
        declare(s, move)
    elif s.phase == ASK_CHALLENGE_ACTION or s.phase == ASK_CHALLENGE_BLOCK:
        answer_claim(s, move)
    elif s.phase == ASK_BLOCK:
        answer_action(s, move)
    elif s.phase == ASK_PROOF:
        resolve_challenge(s, move - FIRST_REVEAL)
    elif s.phase == ASK_PENALTY:
        pay_penalty(s, move - FIRST_REVEAL)
    elif s.phase == ASK_HIT:
        take_hit(s, move - FIRST_REVEAL)
    else:
        return_card(s, move - FIRST_RETURN)


@rule
def ask(s: State, seat: int, phase: int) -> None:
    s.to_act = seat
    s.phase = phase


# 1. The player declares an action and pays its cost.


@rule
def start_turn(s: State, seat: int) -> None:
    s.actor = seat
    s.target = s.claimant = s.challenger = NOBODY
    s.claim = NO_CARD
    ask(s, seat, ASK_ACTION)


@rule
def declare(s: State, move: int) -> None:
    s.turns += 1
    s.action = move
    if move >= FIRST_TARGETED:
        s.action = STEAL + (move - FIRST_TARGETED) // TARGETS
        s.target = seat_at(s, s.actor, 1 + (move - FIRST_TARGETED) % TARGETS)
    s.coins[s.actor] -= cost(s, int(s.action))
    card = CLAIMS[s.action]
    emit(s, DECLARED + s.action, s.actor, s.target, NONE if card == NO_CARD else card)
    memory.note_action(s)
    if card == NO_CARD:
        action_stands(s)
    else:
        make_claim(s, card, ASK_CHALLENGE_ACTION)


# 2 and 4. The others are asked, clockwise from the claimant, until one challenges.


@rule
def make_claim(s: State, card: int, phase: int) -> None:
    s.claimant = s.to_act
    s.claim = card
    s.challenger = NOBODY
    mark_claim(s, s.hands[s.claimant, card] == 0)
    memory.note_claim(s)
    ask(s, next_living(s, s.claimant), phase)


@rule
def answer_claim(s: State, move: int) -> None:
    memory.note_chance_to_challenge(s, move == CHALLENGE)
    if move == CHALLENGE:
        s.challenger = s.to_act
        emit(s, CHALLENGED, s.challenger, s.claimant)
        if s.influence[s.claimant] == 1:
            resolve_challenge(s, last_card(s, s.claimant))
        else:
            ask(s, s.claimant, ASK_PROOF)
    else:
        emit(s, PASSED, s.to_act)
        s.to_act = next_living(s, s.to_act)
        if s.to_act == s.claimant:
            claim_stands(s)


@rule
def resolve_challenge(s: State, card: int) -> None:
    if card == s.claim:
        emit(s, SHOWED, s.claimant, NONE, card)
        emit(s, UPHELD, s.claimant, s.challenger)
        memory.note_proof(s)
        put_in_deck(s, s.claimant, card)
        draw(s, s.claimant)
        if s.influence[s.challenger] == 1:
            pay_penalty(s, last_card(s, s.challenger))
        else:
            ask(s, s.challenger, ASK_PENALTY)
    else:
        emit(s, CAUGHT, s.claimant, s.challenger)
        memory.note_caught(s)
        lose_influence(s, s.claimant, card)
        if s.to_act != NOBODY:
            claim_falls(s)


@rule
def pay_penalty(s: State, card: int) -> None:
    lose_influence(s, s.challenger, card)
    if s.to_act != NOBODY:
        claim_stands(s)


@rule
def claim_stands(s: State) -> None:
    if s.claimant == s.actor:
        action_stands(s)
    else:
        end_turn(s)  # a block that stands: the action fails, and its cost stays spent


@rule
def claim_falls(s: State) -> None:
    if s.claimant == s.actor:
        fee = cost(s, int(s.action))
        if fee:
            s.coins[s.actor] += fee
            emit(s, REFUNDED, s.actor, NONE, NONE, fee)
        end_turn(s)
    else:
        take_effect(s)  # the first block ended the asking


# 3. If the action can be blocked, the living target is asked, or for foreign aid everyone.


@rule
def action_stands(s: State) -> None:
    if s.action == FOREIGN_AID:
        ask(s, next_living(s, s.actor), ASK_BLOCK)
    elif (s.action == STEAL or s.action == ASSASSINATE) and s.alive[s.target]:
        ask(s, s.target, ASK_BLOCK)
    else:
        take_effect(s)


@rule
def answer_action(s: State, move: int) -> None:
    if move == PASS:
        emit(s, PASSED, s.to_act)
        memory.note_block_passed_up(s)
        s.to_act = next_living(s, s.to_act)
        if s.action != FOREIGN_AID or s.to_act == s.actor:
            take_effect(s)
    else:
        card = BLOCKERS[move - FIRST_BLOCK]
        emit(s, BLOCKED, s.to_act, s.actor, card)
        make_claim(s, card, ASK_CHALLENGE_BLOCK)


# 5. The action takes effect, and the next living player's turn begins.


@rule
def take_effect(s: State) -> None:
    if s.action <= TAX:
        gain(s, from_treasury(s, int(s.action)))
    elif s.action == STEAL:
        taken = min(s.steal_gain, s.coins[s.target])
        s.coins[s.target] -= taken
        s.coins[s.actor] += taken
        emit(s, STOLE, s.actor, s.target, NONE, taken)
        end_turn(s)
    elif s.action == EXCHANGE:
        memory.note_exchange(s)
        s.returns_left = EXCHANGED
        for _ in range(s.returns_left):
            draw(s, s.actor)
        ask(s, s.actor, ASK_RETURN)
    elif not s.alive[s.target]:
        end_turn(s)
    elif s.influence[s.target] == 1:
        take_hit(s, last_card(s, s.target))
    else:
        ask(s, s.target, ASK_HIT)


@rule
def gain(s: State, coins: int) -> None:
    s.coins[s.actor] += coins
    emit(s, GAINED, s.actor, NONE, NONE, coins)
    end_turn(s)


@rule
def take_hit(s: State, card: int) -> None:
    lose_influence(s, s.target, card)
    if s.to_act != NOBODY:
        end_turn(s)


@rule
def return_card(s: State, card: int) -> None:
    put_in_deck(s, s.actor, card)
    emit(s, RETURNED, s.actor, NONE, card, NONE, only(s.actor))
    memory.note_return(s, card)
    s.returns_left -= 1
    if s.returns_left == 0:
        end_turn(s)


@rule
def end_turn(s: State) -> None:
    collect_coins_of_the_out(s)
    if s.turns >= s.max_turns:
        truncate(s)
    else:
        start_turn(s, next_living(s, s.actor))


@rule
def collect_coins_of_the_out(s: State) -> None:
    for seat in range(s.num_players):
        s.coins[seat] *= s.alive[seat]


# Cards


@rule
def lose_influence(s: State, seat: int, card: int) -> None:
    s.hands[seat, card] -= 1
    s.influence[seat] -= 1
    s.lost[seat, s.lost_count[seat]] = card
    s.lost_count[seat] += 1
    s.face_up[card] += 1
    emit(s, LOST, seat, NONE, card)
    memory.note_loss(s, seat, card)
    if s.influence[seat] == 0:
        eliminate(s, seat)
        if s.to_act == NOBODY:
            collect_coins_of_the_out(s)


@rule
def last_card(s: State, seat: int) -> int:
    card = 0
    while s.hands[seat, card] == 0:
        card += 1
    return card


@rule
def draw(s: State, seat: int) -> None:
    card = take_from_deck(s)
    s.hands[seat, card] += 1
    emit(s, DREW, seat, NONE, card, NONE, only(seat))
    memory.forget_returned(s)


@rule
def put_in_deck(s: State, seat: int, card: int) -> None:
    s.hands[seat, card] -= 1
    s.deck[card] += 1


@rule
def take_from_deck(s: State) -> int:
    """A setup's next draw, or else any card of the deck with equal chance."""
    if s.draws_left:
        s.draws_left -= 1
        card = int(s.draws[s.draws_left])
    else:
        card = draw_card(s, s.deck)
    s.deck[card] -= 1
    return card


@rule
def resample(s: State, seat: int) -> None:
    """Deal the other hands anew from the cards that `seat` cannot place."""
    s.draws_left = 0
    for place in range(len(s.draws)):
        s.draws[place] = 0
    if seat == NOBODY:
        return
    if s.returned_by != seat:
        memory.forget_returned(s)
    for card in range(CHARACTERS):
        s.deck[card] = s.copies - s.face_up[card] - s.hands[seat, card] - s.returned[card]
    for other in range(s.num_players):
        if other != seat:
            held = 0
            for card in range(CHARACTERS):
                held += s.hands[other, card]
                s.hands[other, card] = 0
            for _ in range(held):
                s.hands[other, take_from_deck(s)] += 1
    for card in range(CHARACTERS):
        s.deck[card] += s.returned[card]
