"""Climbing an objective over the rotations."""
