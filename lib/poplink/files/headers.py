"""Find a file's header, and tell which of its columns is which."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from anyascii import anyascii

from poplink.errors import PoplinkError
from poplink.files.spec import ROW, ColumnMapping, ReadOptions, Wanted
from poplink.progress import log

# Names after the bar are loose: they count only where no column has one of the others.
SYNONYMS = {
    "record_id": "rec id, record number, record no, unique id, row id, admission id, episode id, encounter id, "
    "visit id, certificate id, certificate number, certificate no, death id | id, uid, identifier, record",
    "given_names": "given name, given, first name, first names, forename, forenames, christian name, christian names, "
    "fname, name first, given name 1, first given name | first",
    "middle_names": "middle name, middle initial, second name, second given name, given name 2, other given names, "
    "mname | middle",
    "surname": "surnames, last name, family name, lname, name last | last",
    "full_name": "| name, names",
    "sex": "gender, sex code, gender code, sex at birth",
    "dob": "date of birth, birth date, date birth, birth dt, born, birthday | birth",
    "address": "street address, address line 1, address 1, addr, home address, residential address | street",
    "suburb": "locality, town, city, town city, city town, suburb town | place, parish",
    "postcode": "postal code, zip, zip code, pcode, zip postal code",
    "text": "cause of death, causes of death, cause text, cause of death text, death cause, cod text, historic string, "
    "original text, literal text | cause, causes, cod, description, string, literal",
    "codes": "code, icd10h, icd10h code, icd10h codes, cause code, cause codes | icd, icd10, icd code, icd codes, "
    "icd10 code, icd10 codes",
    "count": "frequency, freq, occurrences, number of deaths | n, deaths",
    "truth": "true id, true person, true person id, ground truth | entity id, cluster",
    "person_id": "person, person number, person key, linkage key, link id | pid, cluster id, group id",
    "source": "source name, data source, source dataset | dataset",
    "left_id": "id left, left record id, record id left, id l, record id l, unique id l, id 1, record id 1, id a "
    "| left",
    "right_id": "id right, right record id, record id right, id r, record id r, unique id r, id 2, record id 2, id b "
    "| right",
    "weight": "match weight, pair weight | score, match score",
    "age": "age at death, age years, age in years",
}
NAME_PARTS = ("given_names", "surname")
HEADER_SEARCH = 50
MOST_COLUMNS = 2_000
_DATE = re.compile(r'[\s"]*\d+[-/.]\w+[-/.]\d')


def key(name: str) -> str:
    """A column name without its case, spacing, accents and punctuation."""
    return re.sub("[^a-z0-9]", "", anyascii(name).lower()) or name.strip()


def _tiers(name: str) -> list[set[str]]:
    """The keys that stand for a canonical name, surest first."""
    tiers = [tier.split(",") for tier in SYNONYMS.get(name, "").split("|")]
    return [{key(name)}, *({key(synonym) for synonym in tier} - {""} for tier in tiers)]


def _keys(header: str) -> set[str]:
    """A header's key, and its key without a remark or an owner: `Patient DOB (dd/mm/yyyy)` is also `dob`."""
    plain = re.sub(r"(?i)\((?:s|years|[dmy\W]+|[mfux129\W]+)\)", "", header)
    owned = re.sub(r"(?i)^\s*(patient|deceased)(['’]s)?(?![\W_]*id\W*$)", "", plain)
    return {key(header), key(plain), key(owned)} - {""}


def _columns(mapped: str | Sequence[str]) -> list[str]:
    return [mapped] if isinstance(mapped, str) else list(mapped)


def known(wanted: Wanted) -> set[str]:
    """The keys of every column name that shows a row to be a header."""
    mapped = [*wanted.mapping.values(), *wanted.usual_mapping.values()]
    keys = {each for name in [*SYNONYMS, *wanted.names] for tier in _tiers(name) for each in tier}
    return keys | {key(column) for columns in mapped for column in _columns(columns)}


def recognised(row: Sequence[str], keys: set[str]) -> int:
    """How many of a row's cells are known column names. Single letters are as likely to be initials."""
    count = sum(len(cell) < 200 and len(cell.strip()) > 1 and not keys.isdisjoint(_keys(cell)) for cell in row)
    # Beside an id or a date, one such word is a value: Street is also a surname.
    is_record = count == 1 and (row[0].strip(' "').isdigit() or any(_DATE.match(cell) for cell in row))
    return 0 if is_record else count


class Start(NamedTuple):
    row: int
    is_header: bool


def find_start(rows: Sequence[Sequence[str]], wanted: Wanted, options: ReadOptions, where: str) -> Start:
    """Where the table begins among a file's first rows. Columns that the user lists replace a header that is there."""
    first = next((number for number, row in enumerate(rows) if "".join(row).strip()), None)
    if first is None:
        raise PoplinkError(f"{where} is empty.")
    if options.columns:
        keys = known(wanted) | set(map(key, options.columns))
        return Start(first, 2 * recognised(rows[first], keys) >= len(options.columns))
    header = _find_header(rows, wanted, where)
    if header > first:
        log.info("%s: the header is row %s, and what stands above it is left out.", where, header + 1)
    return Start(header, True)


def named_width(header: Sequence[str], sample: Sequence[Sequence[str]]) -> int:
    """How many columns there are, without those at the end that have neither a name nor values."""
    filled = (place for row in (header, *sample) for place, cell in enumerate(row[: len(header)], 1) if cell.strip())
    return max(filled, default=0)


def _find_header(rows: Sequence[Sequence[str]], wanted: Wanted, where: str) -> int:
    """Which of a file's first rows is its header: the one with most known names. What stands above it is a title."""
    keys = known(wanted)
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    scores = [(recognised(row, keys), count) for row, count in zip(rows, filled, strict=True)]
    best = scores.index(max(scores))
    if not scores[best][0] and not wanted.names:
        return next(number for number, count in enumerate(filled) if 2 * count > max(filled))
    # Below several rows as full as itself, it is a record that happens to hold a word such as Street.
    if not scores[best][0] or (scores[best][0] == 1 and sum(count >= filled[best] for count in filled[:best]) > 2):
        raise PoplinkError(
            f"{where} has no header that names a column such as {', '.join(wanted.names[:4])}. "
            "Rename its columns or, if it has no header, list them with --columns."
        )
    return best


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Names that Spark can tell apart: a blank one is numbered, and so is a repeated one."""
    seen = {name.lower() for name in taken}
    result = []
    for place, name in enumerate(names, 1):
        base = name = " ".join(name.split()) or f"column_{place}"
        copy = 1
        while name.lower() in seen:
            copy += 1
            name = f"{base}_{copy}"
        seen.add(name.lower())
        result.append(name)
    return result


@dataclass(frozen=True)
class Plan:
    """How one file's columns become the table's. `used` and `others` give places in `header`, by name in the table."""

    header: list[str]
    used: dict[str, list[int]]
    others: dict[str, int]
    dates: list[str]

    @property
    def names(self) -> list[str]:
        used = [part for name in self.used for part in (NAME_PARTS if name == "full_name" else [name])]
        return [*used, *self.others]

    @property
    def mapping(self) -> dict[str, str | list[str]]:
        columns = {name: [self.header[place] for place in places] for name, places in self.used.items()}
        return {name: found[0] if len(found) == 1 else found for name, found in columns.items()}

    def label(self, name: str) -> str:
        """What the file calls one of the table's columns."""
        return " + ".join(self.header[place] for place in self.used[name])


def plan(header: Sequence[str], wanted: Wanted, where: str) -> Plan:
    """Match a header to the wanted columns: by the mapping, then the usual mapping, then names and synonyms."""
    if len(header) > MOST_COLUMNS:
        raise PoplinkError(f"{where} has {len(header):,} columns, over the limit of {MOST_COLUMNS:,}.")
    shown = distinct(header)
    used = _mapped(header, wanted.mapping, wanted, where, {}, insist=True)
    used |= _mapped(header, wanted.usual_mapping, wanted, where, used, insist=False)

    def fitting(name: str) -> list[int]:
        taken = {place for places in used.values() for place in places}
        taken |= {place for place, column in enumerate(header) if key(column) in exact - {key(name)}}
        for tier in _tiers(name):
            found = [place for place, column in enumerate(header) if place not in taken and tier & _keys(column)]
            if sum(header[place] == name for place in found) == 1:
                return [list(header).index(name)]
            if len(found) > 1:
                raise PoplinkError(
                    f"{where}: which column is {name}: {' or '.join(repr(header[place]) for place in found)}? "
                    f"Rename the right one to {name} and the other to something else, or map it in the settings."
                )
            if found:
                return found
        return []

    exact = {key(name) for name in wanted.names}
    for name in wanted.names:
        if name not in _filled(used) and (found := fitting(name)):
            whole = name != "given_names" or key(header[found[0]]) == key(name)
            used[name] = found if whole else found + fitting("middle_names")
    lacking = set(NAME_PARTS) - _filled(used)
    found = fitting("full_name") if lacking and set(NAME_PARTS) <= set(wanted.names) else []
    if found and len(lacking) == 2:
        used["full_name"] = found
    elif found and key(header[found[0]]).startswith("name"):
        used[lacking.pop()] = found  # Beside a Surname, a column called Name holds the given names.
    if missing := [name for name in wanted.required if name not in _filled(used)]:
        raise PoplinkError(
            f"{where} has no column for {', '.join(missing)}. Its columns are {', '.join(shown)}. "
            "Rename the right one, or map it in the settings."
        )
    rest = [place for place in range(len(header)) if not any(place in places for places in used.values())]
    others = distinct([shown[place] for place in rest], [*wanted.names, ROW])
    return Plan(shown, used, dict(zip(others, rest, strict=True)), [name for name in wanted.dates if name in used])


def _filled(used: Iterable[str]) -> set[str]:
    return {*used, *(NAME_PARTS if "full_name" in used else ())}


def _mapped(
    header: Sequence[str], mapping: ColumnMapping, wanted: Wanted, where: str, used: Iterable[str], *, insist: bool
) -> dict[str, list[int]]:
    """The places of mapped columns, for the wanted names that are not yet `used`."""
    if insist and "full_name" in mapping and not mapping.keys().isdisjoint(NAME_PARTS):
        raise PoplinkError("Map either full_name, or given_names and surname, but not both.")
    found: dict[str, list[int]] = {}
    for name, mapped in mapping.items():
        fills = set(NAME_PARTS) if name == "full_name" else {name}
        if fills.isdisjoint(wanted.names) or fills & _filled([*used, *found]):
            continue
        places = []
        for column in _columns(mapped):
            fits = [place for place, each in enumerate(header) if each == column]
            fits = fits or [place for place, each in enumerate(header) if key(each) == key(column)]
            if len(fits) == 1:
                places += fits
            elif insist:
                raise PoplinkError(
                    f"{where} has {len(fits) or 'no'} columns called {column!r}, which is mapped to {name}. "
                    f"Its columns are {', '.join(distinct(header))}."
                )
        if places and len(places) == len(_columns(mapped)):
            found[name] = places
    return found
