duel_self_play: 3
duel_ent_coef: [0.4, 0.2]
duel_kl_coef: 5
duel_endgames: false
by_players:
  2: {ent_coef: 0.1}
  3: {kl_coef: 2, bots: {honest: 5}}
