"""Comparisons turn a pair of profiles into one level for each piece of evidence."""

from collections.abc import Sequence

from poplink.linkage.comparisons.base import Comparison
from poplink.linkage.comparisons.dates import Date
from poplink.linkage.comparisons.names import FuzzyName, GivenName, MiddleName, Surname
from poplink.linkage.comparisons.places import Place
from poplink.linkage.comparisons.plain import Exact, Fuzzy, Number, Sex
from poplink.linkage.settings import PLACE, Settings


def comparisons_for(settings: Settings, fields: Sequence[str]) -> list[Comparison]:
    """The comparisons of `fields`, as the settings ask."""
    found: list[Comparison] = []
    kinds = {name: settings.field(name).compare for name in fields}
    for name, kind in kinds.items():
        scoped = settings.field(name).within_source
        if name in PLACE:
            continue
        if name == "sex":
            found.append(Sex())
        elif (name, kind) == ("given_names", "usual"):
            found += [GivenName(), MiddleName()]
        elif (name, kind) == ("surname", "usual"):
            found.append(Surname(swaps=kinds.get("given_names") == "usual"))
        elif name in ("given_names", "surname") and kind == "fuzzy":
            found.append(FuzzyName(name))
        elif (name, kind) == ("dob", "usual") or kind == "date":
            found.append(Date(name))
        else:
            found.append({"fuzzy": Fuzzy, "number": Number, "phone": Number}.get(kind, Exact)(name, scoped=scoped))
    if present := [name for name in PLACE if name in kinds]:
        found.append(Place(present, exact=[name for name in present if kinds[name] == "exact"]))
    return found
