"""Given names, middle names and surnames."""

import numpy as np

from poplink.linkage.columns import Array
from poplink.linkage.comparisons import nicknames
from poplink.linkage.comparisons.base import MISSING, Clue, Comparison, Level, Test, close, provided, tolerance
from poplink.linkage.parts import Parts

FIRST, SECOND = "given_names.first", "given_names.second"


def _swapped(parts: Parts) -> Test:
    """Each one's given name is the other's surname, and one of the two may be mistyped."""
    first, surname = parts[FIRST], parts["surname"]
    return provided(
        lambda a, b: (first.same(a, b, surname) | first.same(b, a, surname)) & ~surname.same(a, b),
        lambda a, b: first.within(2, a, b, surname) & first.within(2, b, a, surname),
    )


def _both_in_use(parts: Parts, part: str) -> Test:
    """Mark and Mary are two names. Mary and Mray are one: a slip is much rarer than the name that it comes from."""
    share, rare = parts.share(part), parts.frequencies[part].rare
    return lambda a, b: np.minimum(share[a], share[b]) > np.maximum(np.maximum(share[a], share[b]) / 20, 2 * rare)


class GivenName(Comparison):
    name = "given_names"
    levels = (
        Level("same", 0.8, 1, FIRST),
        Level("swapped with surname", 0.005, 5e-7),
        Level("nickname", 0.04, 0.5, FIRST),
        Level("initial", 0.02, 2e-3),
        Level("another name, one edit away", 0.005, 0.3, FIRST),
        Level("one edit", 0.06, 0.1, FIRST),
        Level("middle name used", 0.01, 2e-3),
        Level("similar", 0.03, 0.5, FIRST),
        Level("same first letter", 0.01, 0.06),
        Level("different", 0.02, 1),
    )

    def compare(self, parts: Parts, a: Array, b: Array) -> Array:
        first, second, initial = parts[FIRST], parts[SECOND], parts["given_names.initial"]
        edits = tolerance(first, 6)
        one_edit = close(first, np.minimum(edits, 1) + (first.lengths == 2))
        jaro = provided(initial.same, lambda a, b: first.similarity(a, b) >= 0.85)
        tests: dict[str, Test] = {
            "same": lambda a, b: (
                (first.same(a, b) | parts["given_names"].same(a, b)) & (first.lengths[a] > 1) & (first.lengths[b] > 1)
            ),
            "swapped with surname": _swapped(parts),
            "initial": lambda a, b: initial.same(a, b) & (np.minimum(first.lengths[a], first.lengths[b]) == 1),
            "nickname": lambda a, b: nicknames.related(first, a, b),
            "another name, one edit away": provided(_both_in_use(parts, FIRST), one_edit),
            "one edit": one_edit,
            "middle name used": lambda a, b: first.same(a, b, second) | first.same(b, a, second),
            "similar": lambda a, b: close(first, edits)(a, b) | jaro(a, b),
            "same first letter": initial.same,
        }
        return self.first_of(a, b, first.both(a, b), tests, "different")

    def clues(self, parts: Parts) -> list[Clue]:
        first, surname = parts[FIRST], parts["surname"]
        initials = parts["given_names.initial"].tag
        alike = [
            "same",
            "nickname",
            "initial",
            "another name, one edit away",
            "one edit",
            "similar",
            "same first letter",
        ]
        nothing = np.zeros_like(initials)
        return [
            Clue.near(alike, first, 1 + (first.lengths >= 6), initials | nicknames.initials(first)),
            Clue(("middle name used",), nothing, np.full(len(parts), -1), first.tag | parts[SECOND].tag),
            Clue(
                ("swapped with surname",),
                first.letters | surname.letters,
                3 * (first.known & surname.known) - 1,
                nothing,
            ),
        ]


class MiddleName(Comparison):
    """Counts only when both profiles have one."""

    name = "middle_names"
    levels = (
        Level("same", 0.85, 1, SECOND),
        Level("similar", 0.1, 0.07),
        Level("different", 0.05, 1),
        Level("same initial", 0.95, 0.07, context=1),
        Level("different initial", 0.05, 1, context=1),
    )

    def compare(self, parts: Parts, a: Array, b: Array) -> Array:
        first, second, initial = parts[FIRST], parts[SECOND], parts["given_names.second_initial"]
        tests: dict[str, Test] = {
            "same initial": lambda a, b: initial.same(a, b) & (np.minimum(second.lengths[a], second.lengths[b]) == 1),
            "different initial": lambda a, b: np.minimum(second.lengths[a], second.lengths[b]) == 1,
            "same": second.same,
            "similar": lambda a, b: initial.same(a, b) | second.within(1, a, b),
        }
        reordered = (first.same(a, b, second) | first.same(b, a, second)) & ~first.same(a, b)
        return self.first_of(a, b, second.both(a, b) & ~reordered, tests, "different")

    def clues(self, parts: Parts) -> list[Clue]:
        return [
            Clue.near(["same", "similar", "same initial"], parts[SECOND], 1, parts["given_names.second_initial"].tag)
        ]

    def complete(self, parts: Parts) -> Array:
        return np.zeros(len(parts), bool)


class Surname(Comparison):
    name = "surname"
    levels = (
        Level("same", 0.85, 1, "surname"),
        Level("another name, one edit away", 0.005, 0.2, "surname"),
        Level("one edit", 0.06, 0.2, "surname"),
        Level("one part of a double name", 0.01, 0.2, "surname"),
        Level("similar", 0.02, 1, "surname"),
        Level("given as a given name", 0.003, 1e-3),
        Level("different", 0.05, 1),
    )

    def __init__(self, *, swaps: bool) -> None:
        self.swaps = swaps

    def compare(self, parts: Parts, a: Array, b: Array) -> Array:
        name, given = parts["surname"], parts[FIRST]
        ends = parts["surname.first"], parts["surname.last"]
        edits = tolerance(name, 6)
        one_edit = close(name, np.minimum(edits, 1))
        jaro = provided(parts["surname.soundex"].same, lambda a, b: name.similarity(a, b) >= 0.85)

        def share_a_part(a: Array, b: Array) -> Array:
            # Short parts are particles, such as "de" and "van".
            return np.any([one.same(a, b, other) & (one.lengths[a] > 3) for one in ends for other in ends], axis=0)

        tests: dict[str, Test] = {
            "same": name.same,
            "another name, one edit away": provided(_both_in_use(parts, "surname"), one_edit),
            "one edit": one_edit,
            "one part of a double name": share_a_part,
            "similar": lambda a, b: close(name, edits)(a, b) | jaro(a, b),
            "given as a given name": lambda a, b: given.same(a, b, name) | given.same(b, a, name),
        }
        found = self.first_of(a, b, name.both(a, b), tests, "different")
        if self.swaps:
            found[_swapped(parts)(a, b)] = MISSING  # The given name's level speaks for both.
        return found

    def clues(self, parts: Parts) -> list[Clue]:
        name = parts["surname"]
        tags = parts["surname.soundex"].tag | parts["surname.first"].tag | parts["surname.last"].tag
        crossed = Clue(("given as a given name",), tags, np.full(len(parts), -1), name.tag | parts[FIRST].tag)
        return [Clue.near(self.names()[:5], name, tolerance(name, 6), tags), crossed]
