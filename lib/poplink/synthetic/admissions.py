"""Ten years of synthetic hospital admissions, made a chunk of households at a time. Needs no Spark."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from poplink.errors import PoplinkError
from poplink.synthetic import places, population
from poplink.synthetic.population import DAYS, START, YEAR, Homes, People
from poplink.synthetic.registration import IDENTIFIERS, register
from poplink.synthetic.vocabulary import chance, text

CHUNK = 50_000
MOST_RECORDS = 10**9
COLUMNS = ("record_id", *IDENTIFIERS, "admitted", "truth")
ORDER = ("admitted", "record_id")


@dataclass(frozen=True)
class Region:
    """A state's geography, and the percentage of each identifier that its hospitals leave empty."""

    suburbs: int
    first_postcode: int
    missing: tuple[float, ...]


# The grouping paper's Table 1, in the order of IDENTIFIERS. Where it gives only a bound, half of that.
REGIONS = {
    "wa": Region(1_200, 6000, (0.5, 0.05, 0.05, 0.05, 0.05, 0.5, 0.5)),
    "nsw": Region(3_000, 2000, (33.9, 31.9, 0.05, 0.05, 7.5, 0.5, 0.5)),
    "sa": Region(1_000, 5000, (5.5, 5.3, 0.05, 0, 8.1, 6.9, 8.5)),
}


@dataclass(frozen=True)
class Cohort:
    """The people of one chunk, and their admissions by person and then by day."""

    people: People
    homes: Homes
    person: np.ndarray
    day: np.ndarray


def admissions_table(records: int, *, profile: str = "wa", seed: int = 0) -> pa.Table:
    """Exactly `records` admissions in memory, in order of admission. Every column is text; `truth` is the person."""
    parts = [chunk(index, records, profile=profile, seed=seed) for index in range(chunks(records, profile, seed))]
    return pa.concat_tables(parts).sort_by([(column, "ascending") for column in ORDER])


def chunks(records: int, profile: str, seed: int) -> int:
    """How many chunks make this many records. Refuses what cannot be generated."""
    if profile not in REGIONS:
        raise PoplinkError(f"There is no profile {profile!r}: choose from {', '.join(REGIONS)}.")
    if not 1 <= records <= MOST_RECORDS:
        raise PoplinkError(f"The number of records must be from 1 to {MOST_RECORDS:,}.")
    if seed < 0:
        raise PoplinkError("The seed must not be negative.")
    return -(-records // CHUNK)


def chunk(index: int, records: int, *, profile: str, seed: int) -> pa.Table:
    """One chunk's admissions, by person. No household spans two chunks, so each can be made anywhere."""
    rng = np.random.default_rng([seed, index, 1])
    who = cohort(index, records, profile=profile, seed=seed)
    person, day, size = who.person, who.day, len(who.day)

    # A hospital copies its last registration unless something has changed, and hardly asks its regulars again.
    facts = [person, who.homes.home(person, day), day < who.people.renamed[person], day == who.people.born[person]]
    asked = chance(rng, size, np.minimum(0.88, 3.1 / np.bincount(person)[person] ** 0.7))
    asked |= np.diff(facts, prepend=-1).any(axis=0)
    missing = {field: percent / 100 for field, percent in zip(IDENTIFIERS, REGIONS[profile].missing, strict=True)}
    written = register(rng, who.people, who.homes, person[asked], day[asked], missing).take(np.cumsum(asked) - 1)
    return pa.table(
        [
            identifiers("A", index, np.arange(size), seed),
            *written.columns,
            pa.array(text(START + np.arange(DAYS)), pa.string()).take(day),
            identifiers("P", index, person, seed),
        ],
        names=COLUMNS,
    )


def cohort(index: int, records: int, *, profile: str, seed: int) -> Cohort:
    """Who is in a chunk, and when they are admitted."""
    rng, size = np.random.default_rng([seed, index, 0]), min(CHUNK, records - index * CHUNK)
    # More people than the records need, at 3.3 each. Should they still fall short, the last makes up the rest.
    people = population.people(rng, min(size, int(size * 0.36) + 200))
    count = len(people)
    age = (DAYS / 2 - people.born).clip(0) / YEAR
    stays = 1 + rng.poisson(rng.lognormal(-0.545 + age / 70, 1.15))
    # Dialysis and chemotherapy: a few adults with hundreds of admissions, though never a large share of a small file.
    regular = (age > 25) & chance(rng, count, 0.00045)
    stays = np.where(regular, 100 * 12 ** rng.random(count), stays).astype(int).clip(max=max(10, size // 40))
    stays[-1] += max(0, size - stays.sum())
    person = np.repeat(np.arange(count), stays)[:size]

    # Half of the admissions belong to one spell of illness; the rest fall anywhere in a person's time.
    first = people.born.clip(0)[person]
    span = DAYS - first
    spell = rng.random(count)[person] * span + rng.random(size) * np.maximum(120, 2.4 * stays)[person]
    day = first + np.where(regular[person] | chance(rng, size, 0.5), spell % span, rng.random(size) * span).astype(int)
    birth = (np.diff(person, prepend=-1) > 0) & (people.born[person] >= 0)
    day[birth] = first[birth]
    region = REGIONS[profile]
    homes = Homes(rng, people, places.state(region.suburbs, region.first_postcode))
    return Cohort(people, homes, person, day[np.lexsort((day, person))])


def identifiers(prefix: str, index: int, numbers: np.ndarray, seed: int) -> pa.Array:
    """Ids for a chunk's numbers: unique across chunks, and shuffled so that neither order nor nearness means anything.

    A Feistel network is one-to-one whatever its round function. The letter stops a spreadsheet reading a number.
    """
    left, right = np.divmod((index * CHUNK + numbers).astype(np.uint64), 100_000)
    for key in np.random.default_rng([seed, ord(prefix)]).integers(2**63, size=4, dtype=np.uint64):
        mixed = (right + key) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> 29)) * np.uint64(0xBF58476D1CE4E5B9)
        left, right = right, (left + (mixed >> 32)) % 100_000
    digits = pc.utf8_lpad(pa.array(left * 100_000 + right).cast(pa.string()), 10, "0")
    return pc.binary_join_element_wise(prefix, digits, "")
