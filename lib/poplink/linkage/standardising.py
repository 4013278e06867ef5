"""Raw identifier columns -> `std_` columns, cleaning each distinct value once."""

from collections.abc import Callable
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from poplink.linkage import cleaning
from poplink.linkage.settings import Settings

Cleaner = Callable[[str], str]
_remembered = lru_cache(maxsize=300_000)
BY_NAME: dict[str, Cleaner] = {
    "given_names": _remembered(cleaning.given_names),
    "surname": _remembered(cleaning.surname),
    "sex": cleaning.sex,
    "dob": _remembered(cleaning.date),
    "address": cleaning.address,
    "suburb": _remembered(cleaning.suburb),
    "postcode": _remembered(cleaning.postcode),
}
BY_KIND: dict[str, Cleaner] = {
    "fuzzy": cleaning.plain,
    "number": cleaning.number,
    "phone": cleaning.phone,
    "date": cleaning.date,
}
SCOPE = "\x1f"  # Between a source and a value that means something only within it.


def standard_columns(records: pa.Table | pa.RecordBatch, settings: Settings) -> dict[str, pa.Array]:
    """The `std_` column of every identifier. One that the records lack is null."""
    found = {}
    for name, standard in zip(settings.identifiers, settings.standard_columns, strict=True):
        field = settings.field(name)
        if name not in records.column_names:
            found[standard] = pa.nulls(len(records), pa.string())
            continue
        clean = BY_NAME.get(name) or BY_KIND.get(field.compare, cleaning.number)
        blank = {"", *map(clean, settings.placeholders)}
        raw = pa.chunked_array(records[name]) if isinstance(records, pa.Table) else pa.chunked_array([records[name]])
        encoded = raw.cast(pa.string()).combine_chunks().dictionary_encode()
        cleaned = [None if value in blank else value for value in map(clean, encoded.dictionary.to_pylist())]
        found[standard] = pa.array(cleaned, pa.string()).take(encoded.indices)
        if field.within_source:
            found[standard] = pc.binary_join_element_wise(records["source"].cast(pa.string()), found[standard], SCOPE)
    if {"std_given_names", "std_surname"} <= found.keys():
        doe = pc.and_(
            pc.is_in(found["std_given_names"], pa.array(["john", "jane"])),
            pc.is_in(found["std_surname"], pa.array(["doe"])),
        )
        for standard in ("std_given_names", "std_surname"):
            found[standard] = pc.if_else(doe, None, found[standard])
    return found
