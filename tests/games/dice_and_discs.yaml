# The rulings of Liar's Dice and Skull, in the form of rulings.yaml.

- name: the start player must bid, up to the dice in play
  game: liars_dice
  options: {num_players: 2, faces: 2}
  setup: {start: 1, rolls: [[1], [2]]}
  moves: []
  expect: {to_act: 1, legal: [bid 1x1, bid 2x1, bid 1x2, bid 2x2], rolls: [[1], [2]]}

- name: a higher bid has more dice, or as many of a higher face
  game: liars_dice
  options: {num_players: 3}
  setup: &dice {start: 0, rolls: [[1, 5, 6], [5, 2], [1, 3, 3]]}
  moves: [0 bid 3x4]
  expect: {also_legal: [bid 3x5, bid 3x6, bid 4x1, bid 8x6, challenge], illegal: [bid 3x4, bid 3x3, bid 2x6, bid 9x1]}

- name: the highest face is wild, and the challenger of a bid that holds loses a die and starts
  game: liars_dice
  options: {num_players: 3}
  setup: *dice
  moves: [0 bid 3x5, 1 challenge]
  expect: {dice: [3, 1, 3], to_act: 1, bid: null, round: 2, palifico: false}

- name: the bidder of a bid that fails loses a die and starts
  game: liars_dice
  options: {num_players: 3}
  setup: *dice
  moves: [0 bid 4x5, 1 challenge]
  expect: {dice: [2, 2, 3], to_act: 0}

- name: a bid on the wild face counts it once
  game: liars_dice
  options: {num_players: 3}
  setup: *dice
  moves: [0 bid 2x6, 1 challenge]
  expect: {dice: [2, 2, 3]}

- name: with fewer faces the highest of them is wild
  game: liars_dice
  options: {num_players: 2, faces: 3}
  setup: {start: 0, rolls: [[1, 3], [3, 2]]}
  moves: [0 bid 3x1, 1 challenge]
  expect: {dice: [2, 1], wild: 3, illegal: [bid 1x4]}

- name: a player who cannot bid higher is still asked
  game: liars_dice
  options: {num_players: 3}
  setup: *dice
  moves: [0 bid 8x6]
  expect: {to_act: 1, legal: [challenge]}

- name: after a player goes out the next living one starts
  game: liars_dice
  options: {num_players: 4}
  setup: {start: 0, rolls: [[2], [], [3, 3], [4]]}
  moves: [0 bid 1x5, 2 challenge]
  expect: {alive: [false, false, true, true], to_act: 2}

- name: with one round the first challenge decides
  game: liars_dice
  options: {num_players: 2, one_round: true}
  setup: {start: 0, rolls: [[1, 1], [2, 2]]}
  moves: [0 bid 2x2, 1 challenge]
  expect: {winner: 0, rewards: [1, -1]}

- name: in Perudo ones are wild and sixes are not
  game: liars_dice
  options: &perudo {num_players: 3, variant: perudo}
  setup: *dice
  moves: [0 bid 4x5, 1 bid 5x5, 2 challenge]
  expect: {dice: [3, 1, 3]}

- name: in Perudo a bid that needs the ones holds
  game: liars_dice
  options: *perudo
  setup: *dice
  moves: [0 bid 3x2, 1 bid 4x3, 2 challenge]
  expect: {dice: [3, 2, 2], wild: 1, illegal: [bid 1x1, bid 4x1], also_legal: [bid 1x2]}

- name: a change to ones needs half the quantity, rounded up
  game: liars_dice
  options: *perudo
  setup: *dice
  moves: [0 bid 5x4]
  expect: {also_legal: [bid 3x1, bid 5x5, bid 6x2], illegal: [bid 2x1, bid 5x3]}

- name: a change from ones needs twice the quantity and one more
  game: liars_dice
  options: *perudo
  setup: *dice
  moves: [0 bid 4x4, 1 bid 2x1]
  expect: {also_legal: [bid 3x1, bid 5x2], illegal: [bid 2x1, bid 4x6]}

- name: a palifico has no wilds, and may open on ones
  game: liars_dice
  options: *perudo
  setup: *dice
  moves: [0 bid 1x5, 1 challenge]
  expect: {palifico: true, wild: null, to_act: 1, also_legal: [bid 1x1]}

- name: nobody changes the face of a palifico
  game: liars_dice
  options: *perudo
  setup: *dice
  moves: [0 bid 1x5, 1 challenge, 1 bid 5x3]
  expect: {legal: [bid 6x3, bid 7x3, challenge]}

- name: two players have no palifico
  game: liars_dice
  options: {num_players: 2, variant: perudo}
  setup: {start: 0, rolls: [[5, 5], [2, 2]]}
  moves: [0 bid 1x5, 1 challenge]
  expect: {dice: [2, 1], palifico: false, wild: 1}

- name: everyone first lays a disc
  game: skull
  options: &three {num_players: 3}
  setup: {start: 1}
  moves: [1 place skull, 2 place flower]
  expect: {to_act: 0, legal: [place flower, place skull], stacks: [[], [skull], [flower]]}

- name: then each lays another or opens the bidding, and cannot pass
  game: skull
  options: *three
  setup: {start: 0}
  moves: [0 place skull, 1 place flower, 2 place flower]
  expect: {to_act: 0, legal: [place flower, bid 1, bid 2, bid 3]}

- name: a player without a disc in hand must bid, and one with a single kind is still asked
  game: skull
  options: *three
  setup: {start: 0, discs: [[flower], [skull], null]}
  moves: [0 place flower, 1 place skull, 2 place flower]
  expect: {legal: [bid 1, bid 2, bid 3]}

- name: after a bid no disc is laid, and a player who has passed is skipped
  game: skull
  options: *three
  setup: {start: 0}
  moves: [0 place flower, 1 place flower, 2 place flower, 0 place flower, 1 bid 1, 2 pass, 0 bid 2, 1 bid 3]
  expect: {to_act: 0, legal: [pass, bid 4]}

- name: a bid of all the discs ends the bidding, and the bidder's own come first
  game: skull
  options: *three
  setup: {start: 0}
  moves: [0 place flower, 1 place flower, 2 place skull, 0 bid 3]
  expect: {to_act: 0, flipped: [1, 0, 0], legal: [flip player_1, flip player_2]}

- name: a stack that is used up cannot be flipped, and the last choice is still asked
  game: skull
  options: *three
  setup: {start: 0}
  moves: [0 place flower, 1 place flower, 2 place skull, 0 bid 3, 0 flip player_1]
  expect: {legal: [flip player_2]}

- name: no more of the bidder's own discs are turned than were bid, from the top
  game: skull
  options: *three
  setup: {start: 0}
  moves: [0 place skull, 1 place flower, 2 place flower, 0 place flower, 1 place skull, 2 place flower, 0 bid 1, 1 pass, 2 pass]
  expect: {points: [1, 0, 0], to_act: 0, stacks: [[], [], []], round: 2}

- name: a second point wins
  game: skull
  options: *three
  setup: {start: 0, points: [1, 1, 0]}
  moves: [0 place flower, 1 place skull, 2 place flower, 0 bid 2, 1 pass, 2 pass, 0 flip player_2]
  expect: {winner: 0, rewards: [1, -0.5, -0.5]}

- name: a bidder who turns up their own skull chooses the disc to lose
  game: skull
  options: *three
  setup: {start: 0}
  moves: [0 place skull, 1 place flower, 2 place flower, 0 bid 3]
  expect: {to_act: 0, legal: [discard flower, discard skull]}

- name: and then starts the next round
  game: skull
  options: *three
  setup: {start: 2, discs: [[flower, skull], [flower], [flower]]}
  moves: [2 place flower, 0 place skull, 1 place flower, 2 bid 1, 0 bid 3, 0 discard skull]
  expect: {to_act: 0, discs: [[flower], [flower], [flower]]}

- name: another's skull costs a disc without a choice
  game: skull
  options: *three
  setup: {start: 0, discs: [[flower, flower], [skull], [flower]]}
  moves: [0 place flower, 1 place skull, 2 place flower, 0 bid 3, 0 flip player_1]
  expect: {to_act: 0, phase: first, discs: [[flower], [skull], [flower]]}

- name: after a bidder goes out the owner of the skull starts
  game: skull
  options: *three
  setup: {start: 0, discs: [[flower], null, null]}
  moves: [0 place flower, 1 place flower, 2 place skull, 0 bid 3, 0 flip player_2]
  expect: {to_act: 2, alive: [false, true, true]}

- name: after going out on their own skull, unasked, the next living player starts
  game: skull
  options: *three
  setup: {start: 0, discs: [[skull], null, null]}
  moves: [0 place skull, 1 place flower, 2 place flower, 0 bid 3]
  expect: {to_act: 1, phase: first, alive: [false, true, true]}

- name: the last player left wins
  game: skull
  options: {num_players: 2}
  setup: {start: 0, discs: [[skull], null]}
  moves: [0 place skull, 1 place flower, 0 bid 1, 1 pass]
  expect: {winner: 1, rewards: [-1, 1]}
