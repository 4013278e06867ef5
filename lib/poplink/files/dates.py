"""Dates as people write them. A column is surveyed whole, a style is settled, and then each value is converted."""

import datetime as dt
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

# English, Spanish, French and German.
_MONTHS = (
    "january enero janvier januar, february febrero fevrier februar, march marzo mars marz mrz, april abril avril, "
    "may mayo mai, june junio juin juni, july julio juillet juli, august agosto aout, "
    "september septiembre setiembre septembre, october octubre octobre oktober, november noviembre novembre, "
    "december diciembre decembre dezember"
)
MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTHS.split(","), 1)
    for name in names.split()
    for length in range(3, len(name) + 1)
    if name[:length] != "jui"
}
MONTH_NAMES = [names.split()[0] for names in _MONTHS.split(",")]
ISO = r"^[12]\d\d\d-(0\d|1[0-2])-\d\d$"
_TIME = (
    r"(?i)(,?\s+|T|:)\d\d?:\d\d(:\d\d([.,]\d+)?)?(\s*[ap]\.?m\.?)?(\s*(Z|UTC|[A-Z]{2,3}T)\b)?(\s*[+-]\d\d:?(\d\d)?)?"
)
_FILLER = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|of|the|de)\b"
    r"|^(?:about|abt|circa|ca?)\.? ?(?=\d)|(?<=\d{4}) ?\?$|(?<=\d)(?:st|nd|rd|th|er)\b"
)
_PLACEHOLDER = re.compile(
    r"[\W_0x]*|9{4,}|99\W99\W9+|9999\W(99\W99|12\W31)|0001-01-01|\W*(n\W?[adk]?|nan|nat|null|nil|none|missing|blank|u|unk|unknown|"
    r"not (known|stated|recorded|given|available|applicable)|no date|illegible|tb[acd]|dd\Wmm\Wy+)\W*"
)
_SPREADSHEET_EPOCH = dt.date(1899, 12, 30)
_LAST_SERIAL = 73_050  # The end of 2099.


class Written(NamedTuple):
    """A date's parts, 0 where unknown. With `either`, the month and day may be the other way round."""

    form: str  # date, number, placeholder, six digits, garbled or unreadable
    year: int = 0
    month: int = 0
    day: int = 0
    either: bool = False
    short_year: bool = False
    number: int = 0


@dataclass(frozen=True)
class Style:
    """How a column writes its dates. `latest` is the last day that a date with a two-digit year can be."""

    order: str | None
    serials: bool
    latest: str


@dataclass
class Survey:
    """What was seen in a column: counts of forms and of evidence, of full years, and where trouble first came."""

    counts: Counter[str] = field(default_factory=Counter)
    years: Counter[int] = field(default_factory=Counter)
    first: dict[str, int] = field(default_factory=dict)

    def add(self, other: "Survey") -> None:
        self.counts += other.counts
        self.years += other.years
        for what, row in other.first.items():
            self.first[what] = min(row, self.first.get(what, row))


@lru_cache(maxsize=1 << 17)
def parse(text: str) -> Written:
    """Take one value apart, without deciding what only its column can tell."""
    text = anyascii(text).lower().strip(" '")
    if _PLACEHOLDER.fullmatch(text):
        return Written("placeholder")
    text = _FILLER.sub(" ", text).strip()
    # A count of days, perhaps with a fraction; or a date's digits, perhaps with those of a time.
    if number := re.fullmatch(r"(-?\d{1,5})(\.0+|(?<=\d{4})\.\d{3,}|(?<=\d{5})\.\d+)?|(\d{6,8})(\.0+)?", text):
        return _digits(number[1] or number[3])
    if stamp := re.fullmatch(r"((?:1[89]|20)\d\d[01]\d[0-3]\d)[t ]?[012]\d([0-5]\d){1,2}(z|[+-]\d{4})?", text):
        return _digits(stamp[1])
    tokens = re.findall(r"\d+|[a-z]+", text)
    if len(named := [token for token in tokens if token in MONTHS]) == 1:
        return _named(MONTHS[named[0]], [token for token in tokens if token not in named])
    return _numeric(re.split(r"\s*[-/.,\\]\s*|\s+", text.strip(" .,")))


def _is_year(digits: str) -> bool:
    return len(digits) == 4 and "1300" <= digits < "2200"


def _digits(digits: str) -> Written:
    if len(digits) <= 5 or digits[0] == "-":
        return Written("number", number=int(digits)) if int(digits) <= _LAST_SERIAL else Written("six digits")
    if len(digits) == 6:
        return Written("six digits")
    digits = digits.zfill(8)  # As a number, 08101957 loses its zero.
    low, high = sorted([int(digits[:2]), int(digits[2:4])])
    if _is_year(digits[4:]) and (not _is_year(digits[:4]) or (low <= 12 and high <= 31)):
        return _numeric([digits[:2], digits[2:4], digits[4:]])
    return _numeric([digits[:4], digits[4:6], digits[6:]]) if _is_year(digits[:4]) else Written("unreadable")


def _named(month: int, numbers: list[str]) -> Written:
    if not all(number.isdigit() for number in numbers):
        return Written("unreadable")
    match [len(number) for number in numbers]:
        case [4]:
            return Written("date", int(numbers[0]), month)
        case [4, 1 | 2]:
            return Written("date", int(numbers[0]), month, int(numbers[1]))
        case [1 | 2, 2 | 4 as digits]:
            return Written("date", int(numbers[1]), month, int(numbers[0]), short_year=digits == 2)
    return Written("unreadable")


def _numeric(parts: list[str]) -> Written:
    sizes = [len(part) if part.isdigit() else 0 for part in parts]
    small = [int(part) if 0 < size <= 2 else 0 for part, size in zip(parts, sizes, strict=True)]
    whole = all(size in (1, 2, 4) or re.fullmatch(r"[?x_*]*", part) for part, size in zip(parts, sizes, strict=True))
    form = "date" if whole and sizes.count(4) <= 1 else "garbled"
    match sizes:
        case [4, _, _]:
            return Written(form, int(parts[0]), small[1], small[2])
        case [_, _, 4]:
            return Written(form, int(parts[2]), small[1], small[0], either=True)
        case [1 | 2, 1 | 2, 2]:
            return Written(form, small[2], small[1], small[0], either=True, short_year=True)
        case [1 | 2, 1 | 2, _]:
            return Written("garbled", 0, small[1], small[0], either=True)
        case [4, 1 | 2] | [1 | 2, 4] if max(small) <= 12:
            return Written("date", int(parts[sizes.index(4)]), max(small))
    return Written("unreadable")


def without_time(values: pa.Array) -> pa.Array:
    """Drop the time of day. The date stays as written, whatever the time zone."""
    if pc.any(pc.match_substring(values, ":")).as_py():
        return pc.replace_substring_regex(values, _TIME, "")
    return values


def _evidence(date: Written) -> list[str]:
    """What one value says about its column."""
    seen = [date.form]
    if date.form == "number":
        seen.append("year" if _is_year(str(date.number)) else "serial" if abs(date.number) >= 1000 else "small number")
    if date.short_year:
        seen.append("short year")
        if date.day > 31:
            seen.append("year first")
    if not date.either and date.day <= 12 < date.month <= 31:
        seen.append("year, day, month")
    if date.either and date.month != date.day:
        seen.append("either")
        if date.month <= 12 < date.day <= 31:
            seen.append("dmy")
        elif date.day <= 12 < date.month <= 31:
            seen.append("mdy")
    return seen


def survey(values: pa.Array, rows: pa.Array) -> Survey:
    """Survey a column of text, whose `rows` say where each value is."""
    table = pa.table({"value": values, "row": rows}).drop_null()
    table = table.group_by("value", use_threads=False).aggregate([("row", "count"), ("row", "min")])
    is_iso = pc.match_substring_regex(table["value"], ISO)
    iso = table.filter(is_iso)
    years = pa.table({"year": pc.utf8_slice_codeunits(iso["value"], 0, 4).cast(pa.int32()), "n": iso["row_count"]})
    found = Survey()
    for year in years.group_by("year", use_threads=False).aggregate([("n", "sum")]).to_pylist():
        found.years[year["year"]] = year["n_sum"]
    found.counts["iso"] = found.years.total()
    rest = table.filter(pc.invert(is_iso)).select(["value", "row_count", "row_min"])
    for value, count, row in zip(*rest.to_pydict().values(), strict=True):
        date = parse(value)
        if date.year and not date.short_year:
            found.years[date.year] += count
        for what in _evidence(date):
            found.counts[what] += count
            found.first[what] = min(row, found.first.get(what, row))
    return found


def _iso(date: Written, style: Style) -> str | None:
    if date.form == "number":
        if style.serials:
            # Spreadsheets count a 29 February 1900 that never was.
            return (_SPREADSHEET_EPOCH + dt.timedelta(date.number + (0 < date.number < 60))).isoformat()
        return f"{date.number}-00-00" if _is_year(str(date.number)) else None
    if date.form not in ("date", "garbled"):
        return None
    month, day = (date.day, date.month) if date.either and style.order == "mdy" else (date.month, date.day)
    year = date.year
    if date.short_year:
        year += int(style.latest[:2]) * 100
        year -= 100 * (f"{year:04}-{month:02}-{day:02}" > style.latest)
    return f"{year:04}-{month:02}-{day:02}"


def convert(values: pa.Array, style: Style, *, events: pa.Array | None = None) -> pa.Array:
    """A column as YYYY-MM-DD. A birth with a two-digit year falls in the century before its record's event."""
    coded = values.dictionary_encode()
    written = [parse(value) for value in coded.dictionary.to_pylist()]
    dates = pa.array([_iso(date, style) for date in written], pa.string()).take(coded.indices)
    if events is None or not any(date.short_year for date in written):
        return dates
    short = pa.array([date.short_year for date in written]).take(coded.indices)
    year, event_year = (pc.utf8_slice_codeunits(each, 0, 4).cast(pa.int32()) for each in (dates, events))
    # By years alone: a baby's birth mistyped as a day after its admission is not a century earlier.
    centuries = pc.divide(pc.add(pc.max_element_wise(pc.subtract(year, event_year), 0), 99), 100)
    earlier = pc.subtract(year, pc.multiply(centuries, 100)).cast(pa.string())
    moved = pc.binary_join_element_wise(earlier, pc.utf8_slice_codeunits(dates, 4), "")
    return pc.if_else(pc.and_(short, pc.greater(event_year, 1300)).fill_null(False), moved, dates)
