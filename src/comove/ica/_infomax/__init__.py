"""Maximum-likelihood ICA, with a score function that each source chooses."""
