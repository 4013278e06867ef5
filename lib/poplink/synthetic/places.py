"""An invented state: its suburbs, postcodes and street addresses."""

from functools import cache
from random import Random

import numpy as np
from numpy.random import Generator

from poplink.synthetic import names
from poplink.synthetic.vocabulary import Vocabulary, chance, text

STREET_TYPES = {
    "STREET": "ST",
    "ROAD": "RD",
    "AVENUE": "AVE",
    "DRIVE": "DR",
    "WAY": "WY",
    "COURT": "CT",
    "PLACE": "PL",
    "CRESCENT": "CRES",
    "CLOSE": "CL",
    "TERRACE": "TCE",
    "PARADE": "PDE",
    "HIGHWAY": "HWY",
}
_SUBURB_FORMS = ["{}"] * 6 + ["{}TON", "{}VILLE", "{}DALE", "{} PARK", "{} HILL", "{} BAY", "MOUNT {}", "PORT {}"]
_STREETS_IN_A_SUBURB = 150


class State:
    """Suburbs by rank of size. A few share each postcode, and some are the north or south of another."""

    def __init__(self, suburbs: int, first_postcode: int) -> None:
        random = Random(first_postcode)
        surnames = names.vocabulary(names.SURNAME).values
        found: list[tuple[str, str]] = []
        for stem in random.sample([name for name in surnames[:5_000] if name.isascii() and name.isalpha()], suburbs):
            name, postcode = random.choice(_SUBURB_FORMS).format(stem), first_postcode + random.randrange(suburbs // 4)
            found.append((name, str(postcode)))
            if random.random() < 0.12:
                found.append((f"{random.choice(['NORTH', 'SOUTH', 'EAST', 'WEST'])} {name}", str(postcode)))
        self.suburbs = Vocabulary.zipf([name for name, _ in found], exponent=1.3, offset=suburbs / 25)
        self.postcodes = np.array([postcode for _, postcode in found], dtype=object)
        rng, count = np.random.default_rng(first_postcode), len(found) * _STREETS_IN_A_SUBURB
        stems = Vocabulary.zipf(list(surnames[:20_000]), exponent=0.8, offset=10).draw(rng, count)
        types = Vocabulary.zipf(list(STREET_TYPES), exponent=1.2, offset=1).draw(rng, count)
        self._streets = (stems + " " + types).reshape(len(found), -1)

    def addresses(self, rng: Generator, suburb: np.ndarray) -> np.ndarray:
        """A street address in each of these suburbs. Some are units."""
        size = len(suburb)
        number = text(np.ceil(rng.lognormal(3, 1.1, size)).astype(int))
        unit = chance(rng, size, 0.16)
        number[unit] = text(rng.geometric(0.2, unit.sum())) + "/" + number[unit]
        return number + " " + self._streets[suburb, (rng.random(size) ** 2 * _STREETS_IN_A_SUBURB).astype(int)]


state = cache(State)
