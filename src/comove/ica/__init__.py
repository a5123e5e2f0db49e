"""Shocks: JADE, Infomax and PCA of returns, and the stories that their components tell."""
