"""Given names and surnames: Faker's lists for the common ones, and a long tail spliced from them."""

import importlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from random import Random

import numpy as np
from anyascii import anyascii
from nicknames import NickNamer
from numpy.random import Generator

from poplink.synthetic.vocabulary import Vocabulary

# A household takes all its names from one community, so a surname says something about the given name, and the
# communities with few surnames are hard to tell apart. The first is the English-speaking majority.
COMMUNITIES = {"en": 0.88, "it_IT": 0.035, "en_IN": 0.025, "de_DE": 0.02, "zh_CN": 0.025, "vi_VN": 0.015}
FEMALE, MALE, SURNAME = "first_names_female", "first_names_male", "last_names"
# For the majority: how many names, and the exponent and offset of their law.
_LAWS = {FEMALE: (5_000, 1.4, 45), MALE: (4_500, 1.4, 16), SURNAME: (80_000, 0.95, 7)}
_FIRST_SYLLABLE = re.compile(r"[^AEIOUY]*[AEIOUY]+[^AEIOUY]")


def draw(rng: Generator, kind: str, community: np.ndarray) -> np.ndarray:
    """A name of this kind for each entry of `community`, which indexes COMMUNITIES."""
    names = np.empty(len(community), dtype=object)
    for index, locale in enumerate(COMMUNITIES):
        members = community == index
        names[members] = vocabulary(kind, locale).draw(rng, members.sum())
    return names


def draw_given(rng: Generator, female: np.ndarray, community: np.ndarray) -> np.ndarray:
    return np.where(female, draw(rng, FEMALE, community), draw(rng, MALE, community))


@cache
def vocabulary(kind: str, locale: str = "en") -> Vocabulary:
    if locale != "en":
        return Vocabulary.zipf(_listed(kind, [locale]), exponent=1, offset=6)
    size, exponent, offset = _LAWS[kind]
    rarer = ["en_IE", "en", "fr_FR", "hr_HR", "es_MX", "sv_SE"] if kind == SURNAME else ["en_IE", "en"]
    known = dict.fromkeys(_listed(kind, ["en_GB", "en_NZ", "en_US"]) + _listed(kind, rarer))
    cuts = [(name, found.end()) for name in known if name.isalpha() and (found := _FIRST_SYLLABLE.match(name))]
    starts, ends = [name[:cut] for name, cut in cuts], [name[cut:] for name, cut in cuts if cut < len(name)]
    random = Random(0)
    while len(known) < size:
        known[random.choice(starts) + random.choice(ends)] = None
    return Vocabulary.zipf(list(known), exponent=exponent, offset=offset)


def familiar(name: str, random: Random) -> str:
    """What friends call someone: a listed nickname, or a clipped form that no list need hold."""
    listed = sorted(_nicknames().nicknames_of(name))
    if listed and random.random() < 0.6:
        return random.choice(listed).upper()
    found = _FIRST_SYLLABLE.match(name)
    return found[0] + random.choice(["", "", "", "Y", "IE", "O"]) if found else name


@cache
def _nicknames() -> NickNamer:
    return NickNamer()


def _listed(kind: str, locales: Iterable[str]) -> list[str]:
    """Faker's names for these locales: commonest first where it gives weights, else in a fixed shuffled order."""
    shares: dict[str, float] = defaultdict(float)
    for locale in locales:
        names = getattr(importlib.import_module(f"faker.providers.person.{locale}").Provider, kind)
        weights = names if isinstance(names, Mapping) else dict.fromkeys(names, 1)
        total = sum(weights.values())
        for name, weight in weights.items():
            # A hospital's system keeps the accents of Western Europe, and romanises the rest.
            shares[(name if max(name) <= "ÿ" else anyascii(name)).upper()] += weight / total
    shuffled = Random(0).sample(sorted(shares), len(shares))
    return sorted(shuffled, key=lambda name: -shares[name])
