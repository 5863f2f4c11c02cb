"""The compiled learner, its Markov chain and its odds."""
