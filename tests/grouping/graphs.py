"""Seeded random graphs with many ties, and plain forms of groups to compare."""

import random
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from poplink.grouping.arrays import group_arrays
from poplink.grouping.forest import NOBODY


class Graph(NamedTuple):
    person: list  # by vertex; None if incoming
    pairs: list  # (left, right, weight)
    same: tuple | list = ()
    apart: tuple | list = ()


def random_graph(seed, *, most=14, decisions=False):
    rng = random.Random(seed)
    size = rng.randint(2, most)
    share = rng.choice([0, 0.3, 0.6])
    person = [rng.randrange(size // 2) if rng.random() < share else None for _ in range(size)]
    every = [(a, b) if rng.random() < 0.5 else (b, a) for a in range(size) for b in range(a)]

    def some(limit):
        return rng.sample(every, min(len(every), rng.randint(0, limit)))

    pairs = [(a, b, float(rng.randint(-1, 4))) for a, b in some(2 * size)]
    return Graph(person, pairs, some(2), some(4)) if decisions else Graph(person, pairs)


def run(graph, method, **options):
    person = np.array([NOBODY if p is None else p for p in graph.person], np.int64)
    left, right, weight = np.array(graph.pairs, float).reshape(-1, 3).T
    same, apart = (np.array(rows, int).reshape(-1, 2) for rows in (graph.same, graph.apart))
    return group_arrays(
        person, left.astype(int), right.astype(int), weight, method=method, same=same, apart=apart, **options
    )


def sets(labels):
    members = defaultdict(set)
    for vertex, label in enumerate(labels):
        members[label].add(vertex)
    return {frozenset(group) for group in members.values()}


def ranked(pairs):
    return sorted(pairs, key=lambda pair: (-pair[2], min(pair[:2]), max(pair[:2])))


class PlainGroups:
    """Groups as sets, starting from the repository's people and the must-link decisions."""

    def __init__(self, graph):
        self.graph = graph
        people = sets([("new", v) if p is None else p for v, p in enumerate(graph.person)])
        self.of = {vertex: group for group in people for vertex in group}
        for a, b in sorted(map(sorted, graph.same)):
            if not self.barred(a, b):
                self.unite(a, b)

    def unite(self, a, b):
        both = self.of[a] | self.of[b]
        self.of.update(dict.fromkeys(both, both))

    def held(self, vertex):
        return any(self.graph.person[member] is not None for member in self.of[vertex])

    def barred(self, a, b):
        return any({self.of[x], self.of[y]} == {self.of[a], self.of[b]} for x, y in self.graph.apart)

    def sets(self):
        return set(self.of.values())
