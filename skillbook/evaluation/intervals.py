"""95% intervals that stay honest for few tasks, and for scores that are all 0 or all 1."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean
from typing import NamedTuple

_Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def mean_score(scores: Sequence[float]) -> Estimate:
    """Wilson's interval. Scores between 0 and 1 vary less than these, so it errs wide."""
    count, mean = len(scores), fmean(scores)
    centre = (mean * count + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(count * mean * (1 - mean) + _Z**2 / 4) / (count + _Z**2)
    return Estimate(mean, max(0, min(mean, centre - half)), min(1, max(mean, centre + half)))


def paired_difference(scores: Sequence[float], base: Sequence[float]) -> Estimate:
    """Bonett and Price's adjusted interval: one made-up win and one made-up loss are added."""
    differences = [score - other for score, other in zip(scores, base, strict=True)]
    padded = [*differences, 1, -1]
    centre, mean = fmean(padded), fmean(differences)
    half = _Z * math.sqrt(fmean((each - centre) ** 2 for each in padded) / len(padded))
    return Estimate(mean, max(-1, min(mean, centre - half)), min(1, max(mean, centre + half)))
