"""Every grouping method behind one entry point, on arrays. Vertices are 0..n-1, in order of arrival."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from poplink.grouping import check_method, paper, repair
from poplink.grouping import forest as forests
from poplink.grouping.forest import DECISION, JOINED, LINKED, NOBODY, Forest, plant, roots

REASONS = forests.REASONS | repair.REASONS


class Evidence(NamedTuple):
    """The pairs that made a union, and the best pair between each two groups that stayed apart.

    `left < right`. `outcome` is LINKED, JOINED or a key of REASONS. A must-link decision has a weight of NaN.
    """

    left: np.ndarray
    right: np.ndarray
    weight: np.ndarray
    outcome: np.ndarray


class Groups(NamedTuple):
    """For each vertex, the least vertex and the oldest repository person (or NOBODY) in its group."""

    leader: np.ndarray
    person: np.ndarray
    evidence: Evidence


def group_arrays(
    person: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    weight: np.ndarray,
    *,
    method: str,
    join_threshold: float | None = None,
    facts: Mapping[str, np.ndarray] | None = None,
    same: np.ndarray | None = None,
    apart: np.ndarray | None = None,
) -> Groups:
    """Group vertices by accepted pairs, given in any order.

    `person` is each vertex's repository person (smaller is older), or NOBODY if it is incoming. `facts` holds any of
    the columns that `repair` reads. Each row of `same` and `apart` is the two vertices of a decision. Decisions come
    before all pairs, and where they conflict `apart` wins; but a repository person is never split.

    >>> pairs = np.array([2, 3, 2]), np.array([3, 1, 0]), np.array([30.0, 20.0, 10.0])
    >>> group_arrays(np.array([7, 8, NOBODY, NOBODY]), *pairs, method="weighted-best-link").person.tolist()
    [7, 8, 8, 8]
    """
    check_method(method)
    vertices = np.arange(len(person), dtype=np.int32)
    forest = plant(person, apart)
    ruled = np.unique(np.sort(np.empty((0, 2)) if same is None else same, axis=1), axis=0).astype(np.int32)
    first, second = ruled[:, 0].copy(), ruled[:, 1].copy()
    rulings = Evidence(first, second, np.full(len(ruled), np.nan), paper.merge(forest, first, second))

    left, right = np.minimum(left, right).astype(np.int32), np.maximum(left, right).astype(np.int32)
    order = rank(left, right, weight)
    left, right, weight = left[order], right[order], weight[order].astype(np.float64, copy=False)
    known = group_facts(forest, facts or {}) | pair_facts(facts or {}, order) if method == "repair" else {}
    outcome = apply_method(forest, left, right, weight, method=method, join_threshold=join_threshold, facts=known)

    leader = roots(forest.parent, vertices)
    oldest = np.full(len(person), np.iinfo(np.int64).max)
    np.minimum.at(oldest, leader[~forest.incoming], person[~forest.incoming])
    decided = Evidence(*map(np.concatenate, zip(rulings, (left, right, weight, outcome), strict=True)))
    return Groups(leader, np.where(forest.held[leader], oldest[leader], NOBODY), _evidence(decided, leader))


def rank(left: np.ndarray, right: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """The order of pairs that have `left <= right`: by falling weight, then by `left`, then by `right`.

    So each vertex meets its equal pairs in order of arrival, and a record always follows an identical earlier one.
    That is why collapsing the two into a profile changes no group.
    """
    by_ends = np.argsort(left.astype(np.int64) << 32 | right)
    return by_ends[np.argsort(-weight[by_ends], kind="stable")]


def group_facts(forest: Forest, facts: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Every vertex column that `repair` reads, combined at the root of each group."""
    root = roots(forest.parent, np.arange(len(forest.parent), dtype=np.int32))
    combined = {}
    for name, (nothing, combine) in repair.VERTEX_FACTS.items():
        combined[name] = np.full(len(root), nothing, np.int64)
        if name in facts:
            combine.at(combined[name], root, facts[name].astype(np.int64, copy=False))
    return combined


def pair_facts(facts: Mapping[str, np.ndarray], chosen: np.ndarray) -> dict[str, np.ndarray]:
    """Every pair column that `repair` reads, for the pairs at the positions `chosen`."""
    return {
        name: facts[name][chosen].astype(np.int64, copy=False) if name in facts else np.full(len(chosen), nothing)
        for name, nothing in repair.PAIR_FACTS.items()
    }


def apply_method(
    forest: Forest,
    left: np.ndarray,
    right: np.ndarray,
    weight: np.ndarray,
    *,
    method: str,
    join_threshold: float | None,
    facts: Mapping[str, np.ndarray],
) -> np.ndarray:
    """Grow a forest by one batch of ranked pairs, and give each pair's outcome."""
    if method == "repair":
        joining = np.inf if join_threshold is None else float(join_threshold)
        return repair.repair(forest, left, right, weight, facts, joining)
    kernels = {"merge": paper.merge, "best-link": paper.best_link, "weighted-best-link": paper.weighted_best_link}
    return kernels[method](forest, left, right)


def _evidence(ranked: Evidence, leader: np.ndarray) -> Evidence:
    refused = np.flatnonzero(ranked.outcome >= DECISION)
    a, b = leader[ranked.left[refused]].astype(np.int64), leader[ranked.right[refused]].astype(np.int64)
    _, best = np.unique((np.minimum(a, b) << 32 | np.maximum(a, b))[a != b], return_index=True)
    kept = (ranked.outcome == LINKED) | (ranked.outcome == JOINED)
    kept[refused[a != b][best]] = True
    return Evidence(*(column[kept] for column in ranked))
