"""Which given names are forms of one name."""

from functools import cache, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from poplink.linkage.columns import Array, Column


@cache
def _table() -> tuple[pa.Array, Array, Array]:
    """The names, whether each two are related, and for each the first two letters of all its forms as tags."""
    import nicknames

    families = [[name, *forms] for name, forms in nicknames.NickNamer().nickname_lookup.items()]
    names = sorted({name for family in families for name in family})
    places = {name: place for place, name in enumerate(names)}
    starts = Column(pa.array([name[:2] for name in names])).tag
    related, tags = np.zeros((len(names) + 1,) * 2, bool), np.zeros(len(names) + 1, np.uint64)
    for family in families:
        members = [places[name] for name in family]
        related[np.ix_(members, members)] = True
        tags[members] |= np.bitwise_or.reduce(starts[members])
    return pa.array(names), related, tags


@lru_cache(maxsize=1)
def _places(names: Column) -> Array:
    return names.spread(pc.index_in(names.values, _table()[0]).fill_null(-1).to_numpy(), -1)


def related(names: Column, a: Array, b: Array) -> Array:
    return _table()[1][_places(names)[a], _places(names)[b]]


def starts(names: Column) -> Array:
    return _table()[2][_places(names)]
