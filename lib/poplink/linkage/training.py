"""Training a model on a sample of profiles, with or without labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from poplink.errors import PoplinkError
from poplink.linkage import blocking, relatives
from poplink.linkage.columns import Array
from poplink.linkage.comparisons import comparisons_for
from poplink.linkage.comparisons.base import Comparison
from poplink.linkage.estimation import UNKNOWN, Estimate, Patterns, chances, fit
from poplink.linkage.frequencies import Frequencies
from poplink.linkage.model import Model
from poplink.linkage.parts import Parts
from poplink.linkage.scoring import Scorer
from poplink.linkage.settings import Settings
from poplink.linkage.weights import Scale, rarity

RANDOM_PAIRS = 150_000
MOST_PAIRS = 400_000  # Of those that look alike.
PAIRS_A_PROFILE, PAIRS_A_PASS = 12, 2_000_000  # A blocking pass may cost the larger of these.
LEAST_THRESHOLD = 10  # However small the file, a link needs a thousand-to-one evidence.
JOIN_MARGIN = 5


def train_on(sample: pa.Table, settings: Settings, *, fraction: float = 1) -> Model:
    """Train on profiles (`std_` columns; optionally `person` labels and `records` counts) that are `fraction` of all.

    The model depends on which profiles there are, and not on their order.
    """
    fields = tuple(n for n in settings.identifiers if sample[f"std_{n}"].null_count < len(sample))
    total = round(len(sample) / fraction)
    if not fields:
        raise PoplinkError(f"There is nothing to link on: no record has any of {', '.join(settings.identifiers)}.")
    if settings.rules:
        strictest = len(settings.rules)
        return Model(
            settings=settings,
            fields=fields,
            passes=settings.rules,
            threshold=1,
            join_threshold=strictest,
            trained_on=total,
        )
    sample = sample.take(np.argsort(Parts(sample, fields).content, kind="stable"))
    parts = Parts(sample.drop_columns(["key"]).append_column("key", pa.array(np.arange(len(sample)))), fields)
    budget = max(PAIRS_A_PASS, PAIRS_A_PROFILE * total)
    passes = settings.blocking or blocking.choose(parts, fields, most_pairs=budget, fraction=fraction)
    if not passes:
        raise PoplinkError(
            f"Too many records agree on {', '.join(fields)} for any blocking pass to cost under {budget:,} pairs. "
            "Add identifiers, or set `blocking` in the settings."
        )
    blank = Model(settings=settings, fields=fields, passes=passes, threshold=0, join_threshold=0, trained_on=total)
    comparisons = comparisons_for(settings, fields)
    size = len(sample)
    pairs = max(size * (size - 1) / 2, 1)

    # A first look with untrained weights finds the pairs worth learning from, and roughly who is who.
    _count_values(parts, comparisons, np.arange(size))
    rate = 1 / max(total, 2**LEAST_THRESHOLD)
    start = Estimate(
        [_untrained(each, settings) for each in comparisons], rate, rate * np.append(1, relatives.EXPECTED)
    )
    narrow = blocking.choose(parts, fields, most_pairs=max(PAIRS_A_PASS / 4, 3 * size))
    a, b, sure = _first_look(Scorer(_filled(blank, start, parts).model_copy(update={"passes": narrow}), parts))
    labels = (
        sample["person"].fill_null(UNKNOWN).to_numpy() if "person" in sample.column_names else np.full(size, UNKNOWN)
    )
    a, b, known = _labelled(a, b, labels)
    sure = np.where(known == UNKNOWN, np.append(sure, np.ones(len(a) - len(sure), bool)), known == 1)
    people = connected_components(coo_array((sure[sure], (a[sure], b[sure])), shape=(size, size)), directed=False)[1]

    # A person's own profiles do not make their name common.
    _count_values(parts, comparisons, people)
    start = replace(start, scales=[replace(s, u=_strangers(s.comparison, parts, people)) for s in start.scales])
    if "records" in sample.column_names:
        # Records that repeat a profile are matches too. A sample holds far more of them than of other pairs.
        repeated = np.flatnonzero(sample["records"].fill_null(1).to_numpy() > 1)
        repeated = repeated[: round(len(repeated) * fraction)]
        a, b, known = np.append(a, repeated), np.append(b, repeated), np.append(known, np.full(len(repeated), UNKNOWN))
    kept = np.random.default_rng(0).permutation(len(a))[:MOST_PAIRS]
    pairs *= len(kept) / len(a) if len(a) else 1
    a, b, known = a[kept], b[kept], known[kept]
    levels = np.array([each.compare(parts, a, b) for each in comparisons])
    rarities = np.array([rarity(each, parts, level, a, b) for each, level in zip(comparisons, levels, strict=True)])
    return _filled(blank, fit(start, Patterns.count(levels, rarities, known), pairs), parts)


def _count_values(parts: Parts, comparisons: Sequence[Comparison], people: Array) -> None:
    counted = sorted({level.by for each in comparisons for level in each.levels if level.by})
    parts.count_by({part: Frequencies.count(part, parts[part], people) for part in counted})


def _untrained(comparison: Comparison, settings: Settings) -> Scale:
    m = chances(comparison, np.array([level.m for level in comparison.levels]))
    household = relatives.household_prior(comparison, m, settings.field(comparison.name).compare)
    return Scale(comparison, m, np.array([level.u for level in comparison.levels], float), household)


def _first_look(scorer: Scorer) -> tuple[Array, Array, Array]:
    """Pairs that are at all alike, and which of them are surely one person."""
    found = [(np.zeros(0, np.intp), np.zeros(0, np.intp), np.zeros(0, bool))]
    for compared in scorer.candidates(scorer.model.threshold - 12):
        found.append((compared.a, compared.b, scorer.evidence(compared) >= scorer.model.threshold + 1))
    a, b, sure = map(np.concatenate, zip(*found, strict=True))
    return a, b, sure


def _labelled(a: Array, b: Array, labels: Array) -> tuple[Array, Array, Array]:
    """The pairs, followed by labelled matches that the first look missed, and whether each is known to be a match."""
    rows = np.flatnonzero(labels != UNKNOWN)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    seen = np.minimum(a, b) * len(labels) + np.maximum(a, b)
    for gap in range(1, min(len(rows), 20)):
        left, right = rows[:-gap], rows[gap:]
        same = labels[left] == labels[right]
        left, right = left[same], right[same]
        new = ~np.isin(left * len(labels) + right, seen)
        a, b = np.append(a, left[new]), np.append(b, right[new])
    return a, b, np.where((labels[a] == UNKNOWN) | (labels[b] == UNKNOWN), UNKNOWN, labels[a] == labels[b])


def _strangers(comparison: Comparison, parts: Parts, people: Array) -> Array:
    """u, from random pairs of different people. A level too rare to be seen among them keeps its starting value."""
    a, b = np.random.default_rng(0).integers(len(parts), size=(2, min(RANDOM_PAIRS, len(parts) ** 2 // 2)))
    different = people[a] != people[b]
    hits = np.bincount(comparison.compare(parts, a[different], b[different]) + 1, minlength=len(comparison.levels) + 1)[
        1:
    ]
    contexts = np.array([level.context for level in comparison.levels])
    scale = np.array([parts.frequencies[level.by].mean if level.by else 1 for level in comparison.levels])
    prior = np.array([level.u for level in comparison.levels])
    return (hits + 2) / (np.bincount(contexts, hits)[contexts] * scale + 2 / prior)


def _filled(blank: Model, estimate: Estimate, parts: Parts) -> Model:
    def table(which: str) -> dict[str, dict[str, float]]:
        return {
            s.comparison.name: {
                n: float(f"{p:.6g}") for n, p in zip(s.comparison.names(), getattr(s, which), strict=True)
            }
            for s in estimate.scales
        }

    # At this weight a pair is as likely one person as two.
    threshold = round(max(-np.log2(estimate.matches), LEAST_THRESHOLD), 2)
    return blank.model_copy(
        update={
            **{which: table(which) for which in ("m", "u", "household")},
            "frequencies": dict(parts.frequencies),
            "matches": float(estimate.matches),
            "relatives": dict(zip(relatives.KINDS, estimate.relatives.tolist(), strict=True)),
            "threshold": float(threshold),
            "join_threshold": float(threshold + JOIN_MARGIN),
            "converged": estimate.converged,
        }
    )
