"""Self-play PPO. Start at `learner.py` for the loop, `losses.py` for the loss and `league.py` for the opponents."""

import os

# By default torch's idle threads spin for so long that training crawls whenever something else wants a core. These
# take effect only if torch is not loaded yet.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
os.environ.setdefault("KMP_BLOCKTIME", "1")
