"""The people who are most often mistaken for each other, and how they compare.

Fellegi and Sunter weigh "one person" against "two strangers". Two members of a household are neither: their surname and
address agree for one reason, not two. So a pair is weighed against strangers and each kind of relatives together.
"""

from collections.abc import Mapping

import numpy as np

from poplink.linkage.columns import Array
from poplink.linkage.comparisons.base import Comparison

KINDS = ("household", "twins", "parent and child of one name")
# Of pairs within a household, the share expected to be of the other two kinds, and the most that training may find.
EXPECTED, MOST = np.array([0.015, 0.01]), np.array([0.08, 0.04])
PERSONAL = ("given_names", "middle_names", "sex", "dob")
# Bits by which relatives are likelier than strangers to be at a level. Parents name twins alike, but never the same.
SIBLING_NAMES = {"same": -7, "nickname": -2, "one edit": -2, "another name, one edit away": 1, "similar": 1}


def household_prior(comparison: Comparison, m: Array, kind: str) -> Array:
    """Where training starts for a field that a household may share: as for one person, or else different."""
    shared = {"place": 1, "surname": 0.7}.get(comparison.name, 0.6 if kind == "phone" else 0.1)
    return shared * m + (1 - shared) * (np.arange(len(m)) == len(m) - 1)


def contrast(comparison: Comparison, m: Array, household: Array) -> tuple[Array, Array]:
    """For each kind: whether it compares as strangers do (else as one person does), and the bits to add at each level."""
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
        kinds = [stranger, (False, np.log2(np.array([0.67, 0.33]) / m)), same]
    elif comparison.name == "dob":
        kinds = [stranger, same, (True, at({names[-1]: 0, "one slip": -2, "same birthday": 0}, -8))]
    elif comparison.name == "surname":
        kinds = [shared, same, same]
    elif comparison.name == "place":
        kinds = [shared, (False, np.log2((household + m) / 2 / m)), shared]
    else:
        kinds = [shared] * 3
    return np.array([kind[0] for kind in kinds]), np.array([kind[1] for kind in kinds])
