"""What surrounds the learner in a run: the request, the folder and its files, the terminal and signals."""
