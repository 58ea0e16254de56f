"""Fast arithmetic for networks on a CPU. Nothing here knows a game or a learning method."""
