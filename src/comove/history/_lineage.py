"""Handing ids from one window's components or groups to the next's."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

NOBODY = -1


class Event(NamedTuple):
    event: str
    id: int
    other: int
    score: float


class Succession(NamedTuple):
    """Each item's id, its match to the last window (NaN for a new id), and what became of whom."""

    ids: np.ndarray
    scores: np.ndarray
    events: list[Event]


def pair_off(similarity: np.ndarray, least: float) -> np.ndarray:
    """Each column's row in the best one-to-one matching, or NOBODY if it is below ``least``."""
    rows, columns = linear_sum_assignment(similarity, maximize=True)
    good = similarity[rows, columns] >= least
    parents = np.full(similarity.shape[1], NOBODY)
    parents[columns[good]] = rows[good]
    return parents


class Lineage(NamedTuple):
    """The ids in use, and how many have been ``issued``. One that has ended is never used again."""

    ids: np.ndarray = np.empty(0, int)
    issued: int = 0

    def succeeded(
        self,
        parents: np.ndarray,
        similarity: np.ndarray,
        of_new: np.ndarray,
        of_old: np.ndarray,
        least_overlap: float,
    ) -> tuple["Lineage", Succession]:
        """Pass each parent's id on, and give the other items new ones.

        The matrices are old x new. ``of_new`` is the share of a new item that comes from an old
        one, and ``of_old`` the share of an old item that goes to a new one. From a share of
        ``least_overlap``, one is an offshoot of the other.
        """
        old, lasting, born = self.ids, np.flatnonzero(parents != NOBODY), parents == NOBODY
        heirs = np.full(len(old), NOBODY)
        heirs[parents[lasting]] = lasting
        ids, scores = np.empty(len(parents), int), np.full(len(parents), np.nan)
        ids[lasting], scores[lasting] = old[parents[lasting]], similarity[parents[lasting], lasting]
        ids[born] = self.issued + np.arange(born.sum())
        events = [
            *_events("death", "merge", old, ids, heirs, similarity.T, of_old.T, least_overlap),
            *_events("birth", "split", ids, old, parents, similarity, of_new, least_overlap),
        ]
        return Lineage(ids, self.issued + int(born.sum())), Succession(ids, scores, events)


def _events(
    alone: str,
    related: str,
    ids: np.ndarray,
    others: np.ndarray,
    partners: np.ndarray,
    similarity: np.ndarray,
    shares: np.ndarray,
    least_overlap: float,
) -> list[Event]:
    """Births and splits or, with time reversed, deaths and merges. Matrices: others x ids."""
    single = np.flatnonzero(partners == NOBODY)
    if not len(others):
        return [Event(alone, ids[at], NOBODY, np.nan) for at in single]
    closest = similarity.max(axis=0)
    events = [Event(alone, ids[at], NOBODY, closest[at]) for at in single]
    sources, offshoots = np.nonzero((shares >= least_overlap) & (partners == NOBODY))
    # One offshoot of an item that has no other successor is a change of name, not a split.
    branches = np.bincount(np.append(sources, partners[partners != NOBODY]))
    return events + [
        Event(related, ids[at], others[other], shares[other, at])
        for other, at in zip(sources, offshoots, strict=True)
        if branches[other] > 1
    ]
