"""A synthetic death register for some of the people in the synthetic admissions."""

import numpy as np
import pyarrow as pa

from poplink.synthetic import admissions, deaths_texts
from poplink.synthetic.population import DAYS, START, YEAR
from poplink.synthetic.registration import IDENTIFIERS, register
from poplink.synthetic.vocabulary import chance, text

_CERTIFICATES = 20_000
_MISSING = dict.fromkeys(IDENTIFIERS, 0.0) | dict.fromkeys(("address", "suburb", "postcode"), 0.02)


def death_register(records: int, *, profile: str = "wa", seed: int = 0) -> pa.Table:
    """The deaths among the people of `admissions_table` with the same arguments, in order of death.

    Columns: record_id, the identifiers (with fresh mistakes), died, text, and the true `codes` and `truth`.
    Nobody dies twice, or before their last admission.
    """
    parts = [_chunk(index, records, profile, seed) for index in range(admissions.chunks(records, profile, seed))]
    return pa.concat_tables(parts).sort_by([("died", "ascending"), ("record_id", "ascending")])


def _chunk(index: int, records: int, profile: str, seed: int) -> pa.Table:
    rng = np.random.default_rng([seed, index, 2])
    who = admissions.cohort(index, records, profile=profile, seed=seed)
    last = np.diff(who.person, append=-1) != 0
    person = who.person[last]
    day = who.day[last] + 1 + rng.exponential(200, len(person)).astype(int)
    age = (day - who.people.born[person]) / YEAR
    # Gompertz's law: the risk doubles every eight years or so.
    dies = (day < DAYS) & chance(rng, len(person), np.minimum(0.8, 0.002 + 0.3 * 2 ** ((age - 80) / 8)))
    person, day, age = person[dies], day[dies], age[dies]

    # Each takes the certificate of someone of their sex and about their age.
    certificates = deaths_texts.chunk(0, _CERTIFICATES, seed=seed + index)
    offered = certificates["age"].to_numpy() + 1000 * (np.array(certificates["sex"]) == "F")
    offered = offered + rng.random(len(offered))
    by_age, wanted = np.argsort(offered), age + 1000 * who.people.female[person]
    nearest = np.interp(wanted, offered[by_age], np.arange(len(offered))).round().astype(int)
    causes = certificates.take(by_age[nearest])
    written = register(rng, who.people, who.homes, person, day, _MISSING)
    return pa.table(
        {
            "record_id": admissions.identifiers("D", index, person, seed),
            **{name: written[name] for name in IDENTIFIERS},
            "died": pa.array(text(START + day), pa.string()),
            "text": causes["text"],
            "codes": causes["codes"],
            "truth": admissions.identifiers("P", index, person, seed),
        }
    )
