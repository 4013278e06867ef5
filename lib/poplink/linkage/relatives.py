"""The people who are most often mistaken for each other, and how they compare.

Fellegi and Sunter weigh "one person" against "two strangers". Two members of a household are neither: their surname and
address agree for one reason, not two. So a pair is weighed against strangers and each kind of relatives together.
"""

from collections.abc import Mapping

import numpy as np

from poplink.linkage.columns import Array
from poplink.linkage.comparisons.base import Comparison

KINDS = ("household", "twins", "parent and child of one name")
# Twins and namesakes look just like one person with a wrong given name or birth date, so the data alone cannot say
# how many there are. As shares of the pairs within households: the usual, and the most that training may find.
EXPECTED, MOST = np.array([0.015, 0.01]), np.array([0.08, 0.04])
# As shares of the matching pairs: the fewest to allow for, since a wrong link costs more than a missed one.
FEWEST = np.array([0.03, 0.01])
# Bits by which relatives are likelier than strangers to be at a level. Parents name twins alike, but never the same.
SIBLING_NAMES: dict[str, float] = {
    "same": -5,
    "nickname": -2,
    "one edit": -2,
    "another name, one edit away": 1,
    "similar": 1,
}
SIBLING_NAMES["same first letter"] = 2.5


def rates(households: float, found: Array, matches: float) -> Array:
    """The share of all pairs that each kind is, given the shares that training `found` for the two rarer ones."""
    # Data that plainly has next to no households needs less allowance.
    fewest = FEWEST * matches * np.clip(20 * households / matches, 0.25, 1)
    return np.append(households, np.maximum(np.clip(found, households * EXPECTED, households * MOST), fewest))


def household_prior(comparison: Comparison, m: Array, kind: str) -> Array:
    """Where training starts for a field that a household may share: as for one person, or else different."""
    shared = {"place": 1, "surname": 0.7}.get(comparison.name, 0.6 if kind == "phone" else 0.1)
    first = np.array([level.context == 0 for level in comparison.levels])
    return np.where(first, shared * m + (1 - shared) * (np.array(comparison.names()) == "different"), m)


def contrast(comparison: Comparison, m: Array, household: Array) -> tuple[Array, Array]:
    """For each kind: whether it compares as strangers do, or as one person does; and the bits to add at each level."""
    names = comparison.names()

    def at(bits: Mapping[str, float], otherwise: float = 0) -> Array:
        return np.array([bits.get(name, otherwise) for name in names], float)

    stranger, same = (True, at({})), (False, at({}))
    shared = (False, np.log2(household / m))
    if comparison.name == "given_names":
        kinds = [(True, at(SIBLING_NAMES)), (True, at(SIBLING_NAMES)), same]
    elif comparison.name == "middle_names":
        kinds = [stranger, stranger, (False, np.log2(0.5 + 0.5 * np.char.startswith(names, "different") / m))]
    elif comparison.name == "sex":
        kinds = [stranger, (False, np.log2(np.array([0.67, 0.33, *m[2:]]) / m)), same]
    elif comparison.name == "dob":
        kinds = [stranger, same, (True, at({names[-1]: 0, "one slip": -2, "same birthday": 0}, -4))]
    elif comparison.name == "surname":
        kinds = [shared, same, same]
    elif comparison.name == "place":
        kinds = [shared, (False, np.log2((household + m) / 2 / m)), shared]
    else:
        kinds = [shared] * 3
    return np.array([kind[0] for kind in kinds]), np.array([kind[1] for kind in kinds])
