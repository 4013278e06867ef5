"""What a clerk writes down about a person on a day: the truth, with mistakes and gaps."""

from collections.abc import Callable, Mapping
from random import Random

import numpy as np
import pyarrow as pa
from numpy.random import Generator

from poplink.synthetic import mistakes
from poplink.synthetic.population import START, Homes, People
from poplink.synthetic.vocabulary import chance, text

IDENTIFIERS = ("given_names", "surname", "sex", "dob", "address", "suburb", "postcode")
# The share of registrations with each mistake, in the order in which they are made.
MISTAKES: list[tuple[str, Callable[[str, Random], str], float]] = [
    ("given_names", mistakes.mistype, 0.025),
    ("surname", mistakes.misspell, 0.02),
    ("surname", mistakes.mistype, 0.03),
    ("dob", mistakes.wrong_date, 0.03),
    ("dob", mistakes.placeholder_date, 0.007),
    ("address", mistakes.reword_address, 0.04),
    ("address", mistakes.abbreviate, 0.1),
    ("address", mistakes.mistype, 0.04),
    ("suburb", mistakes.abbreviate, 0.15),
    ("suburb", mistakes.mistype, 0.015),
    ("postcode", mistakes.wrong_digit, 0.012),
]


def register(
    rng: Generator, people: People, homes: Homes, person: np.ndarray, day: np.ndarray, missing: Mapping[str, float]
) -> pa.Table:
    """The identifiers written for each (person, day). `missing` is the share of each that is left empty."""
    size, random = len(person), Random(int(rng.integers(2**63)))
    fields = {
        "given_names": _given_names(rng, random, people, person),
        "surname": np.where(day < people.renamed[person], people.former_surname[person], people.surname[person]),
        "sex": np.where(people.female[person] ^ chance(rng, size, 0.003), "F", "M").astype(object),
        "dob": text(START + people.born)[person],
        **homes.describe(homes.home(person, day)),
    }
    given, surname = fields["given_names"], fields["surname"]

    unnamed = (day == people.born[person]) & chance(rng, len(people), 0.25)[people.head[person]]
    baby = np.array(["BABY OF ", "TWIN 1 OF ", "TWIN 2 OF "], dtype=object)[people.twin[person[unnamed]]]
    given[unnamed] = baby + people.first[people.mother[person[unnamed]]]
    for field, mistake, rate in MISTAKES:
        wrong = chance(rng, size, rate)
        fields[field][wrong] = [mistake(value, random) for value in fields[field][wrong]]
    swapped = chance(rng, size, 0.005)
    given[swapped], surname[swapped] = surname[swapped], given[swapped]
    unidentified = chance(rng, size, 0.0004)
    given[unidentified] = surname[unidentified] = fields["address"][unidentified] = "UNKNOWN"
    fields["dob"][unidentified & chance(rng, size, 0.7)] = "1900-01-01"

    # Gaps come together, and follow a person: a hospital that withholds one name withholds both, from its regulars.
    gaps: dict[str, np.ndarray] = {}
    for together in (("given_names", "surname"), ("address", "suburb", "postcode"), ("sex",), ("dob",)):
        draw = np.where(chance(rng, size, 0.5), rng.random(len(people))[person], rng.random(size))
        gaps |= {field: draw < missing[field] for field in together}
    return pa.table({field: pa.array(fields[field], pa.string(), mask=gaps[field]) for field in IDENTIFIERS})


def _given_names(rng: Generator, random: Random, people: People, person: np.ndarray) -> np.ndarray:
    """A first name or its alias, then the middle name, its initial or nothing. Each person has a habit."""
    size = len(person)
    first, middle = people.first[person], people.middle[person]
    informal = chance(rng, size, 0.3) & (people.alias[person] != first)
    first = np.where(informal, people.alias[person], first)
    misheard = chance(rng, size, 0.02)
    first[misheard] = [mistakes.misspell(name, random) for name in first[misheard]]
    habit = np.where(chance(rng, len(people), 0.5), 0.88, 0.08)
    in_full = (middle != "") & ~informal & chance(rng, size, habit[person])
    initial = in_full & chance(rng, size, 0.06)
    middle[initial] = [name[0] for name in middle[initial]]
    first[in_full] += " " + middle[in_full]
    return first
