"""Pieces of tracks, and the links that string them together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..structures.tracklets import Tracklets
from .runs import counted_out, run_bounds


@dataclass(frozen=True)
class Chains:
    """For M pieces: the first and the last row of each, its first frame, and the piece after it or -1."""

    firsts: np.ndarray
    lasts: np.ndarray
    frames: np.ndarray
    following: np.ndarray

    @classmethod
    def of(cls, pieces: Tracklets) -> "Chains":
        """As the former tracks ran. The rows must be ordered by piece and frame."""
        firsts, lasts = run_bounds(pieces.ids)
        former, frames = pieces.former_ids, pieces.frames
        goes_on = (former[lasts[:-1]] == former[firsts[1:]]) & (former[firsts[1:]] > 0)
        goes_on &= frames[lasts[:-1]] < frames[firsts[1:]]
        following = np.where(np.append(goes_on, False), np.arange(len(firsts)) + 1, -1)
        return cls(firsts, lasts, frames[firsts], following)

    def __len__(self) -> int:
        return len(self.firsts)

    @cached_property
    def preceding(self) -> np.ndarray:
        preceding, linked = np.full(len(self), -1), np.flatnonzero(self.following >= 0)
        preceding[self.following[linked]] = linked
        return preceding

    @cached_property
    def tracks(self) -> np.ndarray:
        """Each piece's chain, from 0."""
        heads = np.where(self.preceding >= 0, self.preceding, np.arange(len(self)))
        while (heads != (further := heads[heads])).any():
            heads = further
        return np.unique(heads, return_inverse=True)[1]

    @cached_property
    def ids(self) -> np.ndarray:
        """Each row's chain."""
        return self.tracks.repeat(self.lasts - self.firsts + 1)

    @cached_property
    def order(self) -> np.ndarray:
        """The rows by chain and frame."""
        pieces = np.lexsort((self.frames, self.tracks))
        owners, serials = counted_out((self.lasts - self.firsts + 1)[pieces])
        return self.firsts[pieces][owners] + serials

    def windows(self, times: np.ndarray, seconds: np.ndarray, direction: int) -> tuple[np.ndarray, ...]:
        """The rows by chain and frame, backwards if ``direction`` is -1. Then, as bounds in that list, each
        chain's last K ``seconds`` up to the end of each piece: (M, K) starts and (M, 1) stops."""
        order = self.order[::direction]
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        # NumPy orders complex numbers by their real part first, so one search covers all chains.
        keys = direction * (self.ids + 1j * times)[order]
        lasts = places[self.lasts if direction > 0 else self.firsts, None]
        return order, keys.searchsorted(keys[lasts] - 1j * seconds), lasts + 1
