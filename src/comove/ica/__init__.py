"""Shocks: JADE and PCA of returns, and the stories that their components tell."""
