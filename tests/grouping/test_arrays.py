"""The array functions against plain transcriptions of the paper."""

import doctest
import random

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from grouping.graphs import Graph, PlainGroups, random_graph, ranked, run, sets
from poplink.errors import PoplinkError
from poplink.grouping import METHODS, arrays
from poplink.grouping.forest import DECISION, JOINED, LINKED, NOBODY

PAPER = METHODS[:3]


def plain_merge(graph):
    groups = PlainGroups(graph)
    for a, b, _ in ranked(graph.pairs):
        if not groups.barred(a, b):
            groups.unite(a, b)
    return groups.sets()


def algorithm_1(graph):
    groups = PlainGroups(graph)
    repository = {vertex for vertex, person in enumerate(graph.person) if person is not None}
    for record in sorted(set(range(len(graph.person))) - repository):
        found = [(-w, other) for a, b, w in graph.pairs if record in (a, b) and (other := a + b - record) in repository]
        if found:
            groups.unite(record, min(found)[1])
        repository.add(record)
    return groups.sets()


def algorithm_2(graph):
    groups = PlainGroups(graph)
    for a, b, _ in ranked(graph.pairs):
        if not (groups.held(a) and groups.held(b)) and not groups.barred(a, b):
            groups.unite(a, b)
    return groups.sets()


@pytest.mark.parametrize(
    ("method", "plain", "decisions"),
    [
        ("merge", plain_merge, False),
        ("merge", plain_merge, True),
        ("best-link", algorithm_1, False),
        ("weighted-best-link", algorithm_2, False),
        ("weighted-best-link", algorithm_2, True),
    ],
)
def test_groups_equal_the_papers(method, plain, decisions):
    for seed in range(500):
        graph = random_graph(seed, decisions=decisions)
        found = run(graph, method)
        assert sets(found.leader) == plain(graph), seed
        for group in sets(found.leader):
            oldest = min((graph.person[v] for v in group if graph.person[v] is not None), default=NOBODY)
            assert {(found.leader[v], found.person[v]) for v in group} == {(min(group), oldest)}


def test_merge_equals_scipy_on_a_large_graph():
    rng = np.random.default_rng(0)
    left, right = rng.integers(20_000, size=(2, 12_000))
    _, expected = connected_components(coo_array((np.ones(len(left)), (left, right)), shape=(20_000, 20_000)))
    found = arrays.group_arrays(np.full(20_000, NOBODY), left, right, rng.random(len(left)), method="merge")
    assert sets(found.leader) == sets(expected)


def test_figure_1():
    z, y, a, b = range(4)
    graph = Graph([0, 1, None, None], [(a, b, 30), (b, y, 20), (a, z, 10)])
    assert sets(run(graph, "best-link").leader) == {frozenset({z, a, b}), frozenset({y})}
    assert sets(run(graph, "weighted-best-link").leader) == {frozenset({a, b, y}), frozenset({z})}
    assert sets(run(graph, "merge").leader) == {frozenset({z, y, a, b})}


@pytest.mark.parametrize("method", METHODS)
def test_decisions_hold(method):
    for seed in range(300):
        graph = random_graph(seed, decisions=True)
        start, leader = PlainGroups(graph), run(graph, method, join_threshold=3).leader
        assert all((leader[a] == leader[b]) == (start.of[a] == start.of[b]) for a, b in graph.apart), seed
        assert all(leader[a] == leader[b] or start.barred(a, b) for a, b in graph.same), seed


def test_best_link_takes_its_next_best_pair_when_a_decision_bars_the_best():
    graph = Graph([0, 1, None], [(2, 0, 9), (2, 1, 5)], apart=[(0, 2)])
    assert run(graph, "best-link").person.tolist() == [0, 1, 1]


def test_best_link_does_not_join_people_through_a_must_link():
    graph = Graph([0, 1, None], [(2, 0, 9)], same=[(1, 2)])
    assert run(graph, "best-link").person.tolist() == [0, 1, 1]


@pytest.mark.parametrize("method", METHODS)
def test_evidence_spans_each_group_and_names_the_best_pair_between_groups(method):
    for seed in range(300):
        graph = random_graph(seed)
        leader, _, evidence = run(graph, method, join_threshold=3)
        rebuilt, refused = PlainGroups(graph), set()
        for a, b, weight, outcome in zip(*evidence, strict=True):
            if outcome >= DECISION:
                refused.add((a, b, weight))
                continue
            assert rebuilt.of[a] != rebuilt.of[b]
            assert outcome == (JOINED if rebuilt.held(a) and rebuilt.held(b) else LINKED)
            rebuilt.unite(a, b)
        assert rebuilt.sets() == sets(leader)
        best = {frozenset(leader[[a, b]]): (min(a, b), max(a, b), w) for a, b, w in reversed(ranked(graph.pairs))}
        assert refused == {pair for groups, pair in best.items() if len(groups) == 2}


@pytest.mark.parametrize("method", METHODS)
def test_order_of_pairs_and_self_pairs_change_nothing(method):
    for seed in range(200):
        graph = random_graph(seed, decisions=True)
        other = [(b, a, w) for a, b, w in reversed(graph.pairs)] + [(v, v, 2) for v in range(len(graph.person))]
        first, second = (run(g, method, join_threshold=3) for g in (graph, graph._replace(pairs=other)))
        np.testing.assert_equal(tuple(first), tuple(second))


@pytest.mark.parametrize("method", PAPER)
def test_collapsing_identical_records_changes_no_group(method):
    for seed in range(300):
        graph, rng = random_graph(seed, most=8), random.Random(seed)
        size = len(graph.person)
        # Copies arrive at any time after their first record, and no pair outweighs a profile's own score.
        profile = list(range(size))
        for original in rng.choices(range(size), k=6):
            profile.insert(rng.randint(profile.index(original) + 1, len(profile)), original)
        weights = {frozenset((a, b)): w for a, b, w in graph.pairs}
        for v in range(size):
            weights[frozenset([v])] = max((w for *ends, w in graph.pairs if v in ends), default=0) + rng.randint(0, 1)
        ends = [(a, b, frozenset((profile[a], profile[b]))) for a in range(len(profile)) for b in range(a)]
        records = Graph([graph.person[p] for p in profile], [(a, b, weights[k]) for a, b, k in ends if k in weights])
        assert sets(run(records, method).leader) == sets(run(graph, method).leader[profile]), seed


@pytest.mark.parametrize("method", METHODS)
def test_nothing_to_group(method):
    assert run(Graph([], []), method).leader.size == 0


def test_unknown_method():
    with pytest.raises(PoplinkError, match="weighted-best-link"):
        run(Graph([], []), "closest")


def test_example_runs():
    assert tuple(doctest.testmod(arrays)) == (0, 2)
