# More rulings, in the form of scenarios.yaml. `expect` may also hold `rewards`, `illegal` (moves that are refused)
# and `also_legal` (some of the legal moves).

- name: a fallen block of foreign aid ends the asking, and the aid is paid
  game: coup
  options: {num_players: 3}
  setup: &coup {start: 0, hands: [[captain, assassin], [contessa, ambassador], [duke, duke]]}
  moves: [0 foreign_aid, 1 block duke, 2 challenge, 1 reveal contessa]
  expect: {coins: [4, 2, 2], lost: [[], [contessa], []], to_act: 1, phase: action}

- name: a proved block of foreign aid stands
  game: coup
  options: {num_players: 3}
  setup: {<<: *coup, draws: [contessa]}
  moves: [0 foreign_aid, 1 pass, 2 block duke, 0 challenge, 2 reveal duke, 0 reveal captain]
  expect: {coins: [2, 2, 2], hands: [[assassin], [contessa, ambassador], [duke, contessa]], to_act: 1}

- name: foreign aid that nobody blocks pays two
  game: coup
  options: {num_players: 3}
  setup: {<<: *coup, start: 1}
  moves: [1 foreign_aid, 2 pass, 0 pass]
  expect: {coins: [2, 4, 2], to_act: 2}

- name: only the target may block a steal
  game: coup
  options: {num_players: 3}
  setup: *coup
  moves: [0 steal player_2, 1 pass, 2 pass]
  expect: {to_act: 2, legal: [pass, block captain, block ambassador]}

- name: a block is challenged clockwise from the blocker
  game: coup
  options: {num_players: 3}
  setup: *coup
  moves: [0 steal player_2, 1 pass, 2 pass, 2 block captain, 0 pass]
  expect: {to_act: 1, legal: [pass, challenge]}

- name: a caught thief takes nothing, and nobody is asked to block
  game: coup
  options: {num_players: 3}
  setup: {<<: *coup, start: 1}
  moves: [1 steal player_0, 2 challenge, 1 reveal contessa]
  expect: {coins: [2, 2, 2], to_act: 2, phase: action}

- name: a player with no coins may be robbed
  game: coup
  options: {num_players: 3}
  setup: {<<: *coup, coins: [2, 0, 2]}
  moves: [0 steal player_1, 1 pass, 2 pass, 1 pass]
  expect: {coins: [2, 0, 2], to_act: 1}

- name: two coins buy neither an assassination nor a coup
  game: coup
  options: {num_players: 2}
  setup: {start: 1}
  moves: []
  expect: {legal: [income, foreign_aid, tax, exchange, steal player_0]}

- name: six coins buy no coup
  game: coup
  options: {num_players: 2}
  setup: {start: 0, coins: [6, 2]}
  moves: []
  expect: {legal: [income, foreign_aid, tax, exchange, steal player_1, assassinate player_1]}

- name: nine coins leave every action open
  game: coup
  options: {num_players: 2}
  setup: {start: 0, coins: [9, 2]}
  moves: []
  expect: {legal: [income, foreign_aid, tax, exchange, steal player_1, assassinate player_1, coup player_1]}

- name: a player robbed from ten coins is free again
  game: coup
  options: {num_players: 2}
  setup: {start: 0, coins: [2, 10]}
  moves: [0 steal player_1, 1 pass, 1 pass]
  expect: {coins: [4, 8], also_legal: [income]}

- name: a lost challenge and the hit cost both cards
  game: coup
  options: {num_players: 3}
  setup: {<<: *coup, coins: [3, 5, 2]}
  moves: [0 assassinate player_1, 1 challenge, 0 reveal assassin, 1 reveal ambassador, 1 pass]
  expect: {lost: [[], [ambassador, contessa], []], coins: [0, 0, 2], to_act: 2, rewards: [0, 0, 0]}

- name: an assassination whose target is already out does nothing more
  game: coup
  options: {num_players: 3}
  setup: &weak {start: 0, hands: [[captain, assassin], [contessa], [duke, duke]], lost: [[], [duke], []], coins: [3, 4, 2]}
  moves: [0 assassinate player_1, 1 challenge, 0 reveal assassin]
  expect: {lost: [[], [duke, contessa], []], coins: [0, 0, 2], to_act: 2, phase: action}

- name: a steal pays when its target goes out on a caught block
  game: coup
  options: {num_players: 3}
  setup: *weak
  moves: [0 steal player_1, 1 pass, 2 pass, 1 block captain, 2 challenge]
  expect: {coins: [5, 0, 2], alive: [true, false, true], to_act: 2}

- name: a last card proves a claim without being asked for
  game: coup
  options: {num_players: 3}
  setup: {<<: *weak, draws: [ambassador]}
  moves: [0 assassinate player_1, 1 pass, 2 pass, 1 block contessa, 2 challenge]
  expect: {hands: [[captain, assassin], [ambassador], [duke, duke]], to_act: 2, legal: [reveal duke]}

- name: an actor who goes out on challenging a block passes the turn on
  game: coup
  options: {num_players: 3}
  setup: {<<: *weak, start: 1}
  moves: [1 foreign_aid, 2 block duke, 0 pass, 1 challenge, 2 reveal duke]
  expect: {coins: [3, 0, 2], alive: [true, false, true], to_act: 2, phase: action}

- name: an exchange with one card keeps one
  game: coup
  options: {num_players: 3}
  setup: {<<: *weak, start: 1, draws: [captain, assassin]}
  moves: [1 exchange, 2 pass, 0 pass, 1 return contessa, 1 return captain]
  expect: {hands: [[captain, assassin], [assassin], [duke, duke]], to_act: 2}

- name: an exchange of three like cards is still asked twice
  game: coup
  options: {num_players: 3}
  setup: {<<: *weak, start: 1, draws: [contessa, contessa]}
  moves: [1 exchange, 2 pass, 0 pass, 1 return contessa]
  expect: {to_act: 1, legal: [return contessa]}

- name: a seat that is out is neither asked nor targeted
  game: coup
  options: {num_players: 4}
  setup: {start: 0, lost: [[], [duke, duke], [], []]}
  moves: [0 tax, 2 pass, 3 pass]
  expect: {to_act: 2, also_legal: [steal player_0, steal player_3], illegal: [steal player_1, steal player_2]}

- name: the game ends the moment one player is left
  game: coup
  options: {num_players: 3}
  setup: {start: 0, hands: [[duke], [], [captain]]}
  moves: [0 tax, 2 challenge]
  expect: {winner: 0, to_act: null, coins: [2, 0, 0], truncated: false, rewards: [1, -0.5, -0.5], legal: []}

- name: the last turn is played out before the game is truncated
  game: coup
  options: {num_players: 3, max_turns: 2}
  setup: *coup
  moves: [0 income, 1 tax, 2 pass, 0 pass]
  expect: {truncated: true, winner: null, to_act: null, coins: [3, 5, 2], rewards: [0, 0, 0]}

- name: in a truncated game those who are out still lose
  game: coup
  options: {num_players: 3, max_turns: 1}
  setup: {<<: *weak, coins: [7, 4, 2]}
  moves: [0 coup player_1]
  expect: {truncated: true, winner: null, rewards: [0, -0.5, 0]}

- name: a win on the last turn is a win
  game: coup
  options: {num_players: 2, max_turns: 1}
  setup: {start: 0, hands: [[duke], [captain]], coins: [7, 2]}
  moves: [0 coup player_1]
  expect: {truncated: false, winner: 0, rewards: [1, -1]}

- name: the handicap follows the first player
  game: coup
  options: {num_players: 2, duel_handicap: true}
  setup: {start: 1}
  moves: []
  expect: {coins: [2, 1]}

- name: the handicap is only for duels
  game: coup
  options: {num_players: 3, duel_handicap: true}
  setup: *coup
  moves: []
  expect: {coins: [2, 2, 2]}

- name: the start player can only bid, from -15 to 80
  game: coyote
  options: {num_players: 3, variant: trickster}
  setup: &coyote {start: 0, cards: [1, 2, 3], centre: 4, coyote_holder: 0}
  moves: []
  expect: {also_legal: [bid -15, bid 0, bid 80], illegal: [bid -16, bid 81, challenge, peek, coyote], bid: null}

- name: a bid must be higher
  game: coyote
  options: {num_players: 3, variant: trickster}
  setup: *coyote
  moves: [0 bid -15]
  expect: {bid: -15, also_legal: [bid -14, bid 80, peek, challenge], illegal: [bid -15, coyote]}

- name: a bid of 80 can only be challenged
  game: coyote
  options: {num_players: 3, variant: trickster}
  setup: {<<: *coyote, coyote_holder: 1}
  moves: [0 bid 80]
  expect: {to_act: 1, legal: [challenge]}

- name: a bid of 80 can hold
  game: coyote
  options: {num_players: 6, variant: trickster}
  setup: {start: 0, cards: [20, 15, 10, 9, 8, 7], centre: 6, draws: [5], coyote_holder: 1}
  moves: [0 bid 0, 1 coyote, 1 bid 80, 2 challenge, 3 point bidder, 4 point bidder, 5 point bidder, 0 point challenger]
  expect: {total: 80, to_act: 2, open: [0, 2, 1, 2, 2, 2]}

- name: the lowest total is -15
  game: coyote
  options: {num_players: 3}
  setup: {start: 0, cards: [-10, null, -5], centre: 0}
  moves: [0 bid -15, 2 challenge]
  expect: {total: -15, to_act: 2}

- name: max0 cancels a negative highest card
  game: coyote
  options: {num_players: 3}
  setup: {start: 0, cards: [-10, null, -5], centre: max0}
  moves: [0 bid -10, 2 challenge]
  expect: {total: -10, to_act: 2}

- name: max0 cancels a 0 before a negative card
  game: coyote
  options: {num_players: 3}
  setup: {start: 0, cards: [-10, 0, -5], centre: max0}
  moves: [0 bid -14, 1 challenge]
  expect: {total: -15, to_act: 0}

- name: '? is replaced before max0 cancels'
  game: coyote
  options: {num_players: 3}
  setup: {start: 0, cards: [max0, 5, 3], centre: '?', draws: [20]}
  moves: [0 bid 8, 1 challenge]
  expect: {total: 8, replacement: 20, to_act: 1}

- name: without ? the top card does not count
  game: coyote
  options: {num_players: 3}
  setup: {start: 0, cards: [1, 2, 3], centre: 4, draws: [max0]}
  moves: [0 bid 10, 1 challenge]
  expect: {total: 10, replacement: null}

- name: the coyote draws before ? is replaced
  game: coyote
  options: {num_players: 3, variant: trickster}
  setup: {start: 0, cards: [1, 2, '?'], centre: 4, coyote_holder: 1, draws: [10, 20]}
  moves: [0 bid 0, 1 coyote, 1 bid 1, 2 challenge, 0 point bidder]
  expect: {extra: 10, replacement: 20, total: 37}

- name: an extra ? is replaced too
  game: coyote
  options: {num_players: 3, variant: trickster}
  setup: {<<: *coyote, coyote_holder: 1, draws: ['?', -10]}
  moves: [0 bid 0, 1 coyote, 1 bid 1, 2 challenge, 0 point bidder]
  expect: {total: 0, to_act: 1}

- name: one peek a turn, and then a bid
  game: coyote
  options: {num_players: 3}
  setup: &base {start: 0, cards: [1, 2, 3], centre: 4}
  moves: [0 bid 1, 1 peek]
  expect: {to_act: 1, illegal: [peek, challenge], peeked: [false, true, false]}

- name: a later turn may peek again, until no open card is left
  game: coyote
  options: {num_players: 3}
  setup: *base
  moves: [0 bid 1, 1 peek, 1 bid 2, 2 bid 3, 0 bid 4, 1 peek, 1 bid 5, 2 bid 6, 0 bid 7]
  expect: {open: [2, 0, 2], closed: [1, 3, 1], to_act: 1, illegal: [peek]}

- name: a winner with no closed card opens none, and a loser with one kind is not asked
  game: coyote
  options: {num_players: 3}
  setup: {<<: *base, open: [3, 2, 2], closed: [0, 0, 1]}
  moves: [0 bid 10, 1 challenge]
  expect: {open: [3, 1, 2], closed: [0, 0, 1], to_act: 1, round: 2, coyote_holder: null}

- name: the last player with a peek card wins
  game: coyote
  options: {num_players: 3}
  setup: {start: 0, cards: [1, null, 3], centre: 4, open: [1, 0, 0], closed: [0, 0, 1]}
  moves: [0 bid 9, 2 challenge]
  expect: {winner: 2, to_act: null, rewards: [-0.5, -0.5, 1]}

- name: trickster starts with one open card
  game: coyote
  options: {num_players: 3, variant: trickster}
  setup: *base
  moves: []
  expect: {open: [1, 1, 1], closed: [2, 2, 2], coyote_holder: null}

- name: after the coyote come a peek or a bid
  game: coyote
  options: {num_players: 3, variant: trickster}
  setup: {<<: *coyote, coyote_holder: 1}
  moves: [0 bid 79, 1 coyote]
  expect: {legal: [bid 80, peek]}

- name: the coyote does not follow a peek
  game: coyote
  options: {num_players: 3, variant: trickster}
  setup: {<<: *coyote, coyote_holder: 1}
  moves: [0 bid 79, 1 peek]
  expect: {legal: [bid 80]}

- name: the coyote is played once a round
  game: coyote
  options: {num_players: 3, variant: trickster}
  setup: {<<: *coyote, coyote_holder: 1}
  moves: [0 bid 1, 1 coyote, 1 bid 2, 2 bid 3, 0 bid 4]
  expect: {to_act: 1, illegal: [coyote], also_legal: [challenge]}

- name: nobody holds the coyote after a loser went out
  game: coyote
  options: {num_players: 3, variant: trickster}
  setup: {<<: *coyote, open: [1, 1, 1], closed: [2, 0, 2]}
  moves: [0 bid 1, 1 challenge, 2 point bidder]
  expect: {coyote_holder: null, to_act: 2, alive: [true, false, true], extra: null}

- name: guesses change nothing where there is no card to turn, and seats that are out do not guess
  game: coyote
  options: {num_players: 5, variant: trickster}
  setup: {start: 0, cards: [1, 2, 3, null, 5], centre: 6, open: [1, 1, 3, 0, 0], closed: [2, 2, 0, 0, 2]}
  moves: [0 bid 1, 1 challenge, 2 point bidder, 4 point challenger]
  expect: {open: [2, 1, 3, 0, 0], closed: [1, 2, 0, 0, 2], to_act: 1}

- name: with two left nobody guesses
  game: coyote
  options: {num_players: 3, variant: trickster}
  setup: {start: 0, cards: [1, null, 3], centre: 4}
  moves: [0 bid 1, 2 challenge]
  expect: {to_act: 2, legal: [discard open, discard closed]}
