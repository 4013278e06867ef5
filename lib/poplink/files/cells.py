"""Typed values as the text that a user would expect, and text that a spreadsheet must not run."""

import json

import pyarrow as pa
import pyarrow.compute as pc

NO_TEXT = pa.scalar(None, pa.string())
# What a spreadsheet would take for a formula, and the part of that which could call or fetch something.
FORMULA = r"\s*[-=+@]"
ACTIVE_FORMULA = r"\s*(=|[-+@].*[(|!])"
_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"


def as_text(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Any column as text: 6000.0 is `6000`, midnight is a plain date, and a list is its items between spaces."""
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    kind = values.type
    if pa.types.is_dictionary(kind):
        return as_text(values.dictionary_decode())
    if pa.types.is_float16(kind):
        return as_text(values.cast(pa.float32()))
    if pa.types.is_floating(kind):
        # Past 2**53 a float has lost digits, and keeps its exponent to show it.
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**53))
        integers = pc.if_else(whole, values, None).cast(pa.int64(), safe=False).cast(pa.string())
        return pc.coalesce(integers, pc.if_else(pc.is_nan(values), NO_TEXT, values.cast(pa.string())))
    if pa.types.is_decimal(kind):
        return pc.replace_substring_regex(values.cast(pa.string()), r"\.0+$|^(0)E-\d+$", r"\1")
    if pa.types.is_timestamp(kind):
        clock = pc.local_timestamp(values) if kind.tz else values
        return pc.replace_substring_regex(clock.cast(pa.string()), r"( 00:00:00)?(\.0+)?$", "")
    if (pa.types.is_list(kind) or pa.types.is_large_list(kind)) and not pa.types.is_nested(kind.value_type):
        items = as_text(values.values).fill_null("")
        return pc.if_else(values.is_valid(), pc.binary_join(type(values).from_arrays(values.offsets, items), " "), None)
    try:
        return values.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return pa.array([_written(value) for value in values.to_pylist()], pa.string())


def _written(value: object) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, default=str, ensure_ascii=False)
    return None if value is None else value.hex() if isinstance(value, bytes) else str(value)


def trimmed(values: pa.Array) -> pa.Array:
    """Text without the space around it, and null where nothing is left."""
    values = pc.utf8_trim_whitespace(values)
    return pc.if_else(pc.equal(values, ""), NO_TEXT, values)


def guarded(values: pa.Array, formula: str) -> pa.Array:
    """Put an apostrophe before each formula, and before whatever `unguarded` would take one from."""
    risky = pc.match_substring_regex(values, f"(?s)^({formula}|'+{FORMULA})")
    if not pc.any(risky).as_py():
        return values
    risky = pc.and_not(risky, pc.match_substring_regex(values, _NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", values, ""), values)


def unguarded(values: pa.Array) -> pa.Array:
    """Undo `guarded`, and the `="0042"` with which exports keep leading zeros from a spreadsheet."""
    if not pc.any(pc.or_(pc.starts_with(values, "'"), pc.starts_with(values, "="))).as_py():
        return values
    values = pc.replace_substring_regex(values, r'^="([^"]*)"$', r"\1")
    return pc.replace_substring_regex(values, f"^'('*{FORMULA})", r"\1")
