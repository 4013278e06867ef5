"""Repair: weighted best link that also joins two people, on overwhelming evidence that nothing contradicts."""

from collections.abc import Mapping

import numpy as np
from numba import njit

from poplink.grouping.forest import DECISION, NOT_BEST, Forest, find, kept_apart, unite

# The optional whole-number columns that the rule reads. For vertices: the value that says nothing, and how a group
# combines its members' values. For pairs: the value that says nothing.
VERTEX_FACTS: dict[str, tuple[int, np.ufunc]] = {
    "traits": (0, np.bitwise_or),  # a bit for each thing known, such as a given name
    "sole": (0, np.bitwise_or),  # a bit for each thing that a person has only one of, such as a death record
    "seen": (np.iinfo(np.int64).min, np.maximum),  # the last day known alive
    "ended": (np.iinfo(np.int64).max, np.minimum),  # the day of death
}
PAIR_FACTS = {
    "vouches": -1,  # the traits that went into the pair's weight
    "identical": 0,  # a repeat of a record adds no evidence, so it establishes nothing
}

WEAK, UNVOUCHED, SOLE, ENDED = range(NOT_BEST + 1, NOT_BEST + 5)
REASONS = {
    WEAK: "below the join threshold",
    UNVOUCHED: "identifiers not vouched for",
    SOLE: "one record per person",
    ENDED: "seen after death",
}


def repair(
    forest: Forest,
    left: np.ndarray,
    right: np.ndarray,
    weight: np.ndarray,
    facts: Mapping[str, np.ndarray],
    join_threshold: float,
) -> np.ndarray:
    """Each pair's outcome, for pairs in rank order. `facts` holds each group's facts at its root, and is kept so."""
    columns = (facts[name] for name in ("vouches", "identical", "traits", "sole", "seen", "ended"))
    return _repair(forest, left, right, weight, join_threshold, *columns)


@njit(cache=True)
def _repair(
    forest: Forest,
    left: np.ndarray,
    right: np.ndarray,
    weight: np.ndarray,
    join_threshold: float,
    vouches: np.ndarray,
    identical: np.ndarray,
    traits: np.ndarray,
    sole: np.ndarray,
    seen: np.ndarray,
    ended: np.ndarray,
) -> np.ndarray:
    outcome = np.zeros(len(left), np.int8)
    established = forest.held.copy()
    for pair in range(len(left)):
        a, b = find(forest.parent, left[pair]), find(forest.parent, right[pair])
        if a == b:
            continue
        strong = weight[pair] >= join_threshold
        if kept_apart(forest, a, b):
            outcome[pair] = DECISION
        elif sole[a] & sole[b]:
            outcome[pair] = SOLE
        elif seen[a] > ended[b] or seen[b] > ended[a]:
            outcome[pair] = ENDED
        elif traits[a] & traits[b] & ~vouches[pair]:
            # Both groups know something that this pair says nothing for: the nameless record between twins.
            outcome[pair] = UNVOUCHED
        elif established[a] and established[b] and not strong:
            outcome[pair] = WEAK
        else:
            outcome[pair] = unite(forest, a, b)
            root = min(a, b)
            established[root] = established[a] or established[b] or (strong and not identical[pair])
            traits[root], sole[root] = traits[a] | traits[b], sole[a] | sole[b]
            seen[root], ended[root] = max(seen[a], seen[b]), min(ended[a], ended[b])
    return outcome
