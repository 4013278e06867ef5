"""One value as typed -> its standard form, or "" for a blank or a placeholder. Stored records hold these forms."""

import re
from functools import lru_cache

from anyascii import anyascii


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Written without spaces. Null, Na, Nan, Nil and None are left out: people have those names.
BLANKS = _set(
    "unknown unk unkn unkown unknwn notknown notstated notgiven notrecorded notavailable notapplicable notprovided "
    "notspecified unspecified missing withheld refused declined confidential redacted anonymous unidentified unnamed "
    "noname nogivenname nofirstname nosurname nolastname nofamilyname fnu lnu tba tbc xx xxx xxxx xxxxx zzz zzzz"
)
NOT_VALUES = _set("na null nan nil none")
NO_HOME = re.compile(r"nofixed|homeless|^(nfa|nfpa|noaddress|addressunknown|unknownaddress|overseas|itinerant)$")
TITLES = _set("mr mrs ms miss mx dr sir dame lady lord rev revd reverend prof professor master mstr capt hon madam")
SUFFIX = re.compile(r"jn?r|sn?r|iii?|esq|bt|baronet|\d+(st|nd|rd|th)")
UNNAMED = re.compile(
    r"(baby|infant|newborn|neonate|unborn|b o|bo of|unknown|unidentified|unnamed|male|female|twin|triplet)\b"
    r"|(son|daughter|boy|girl|man|woman|gentleman|head|wife|husband) of\b|of the\b"
    r"|(child|adult|person|patient|resident|occupant|gentleman|wife|husband|mother|father|daughter)\b|(babyof|babyboy|babygirl|boy|girl)$"
)
# Unnamed twins differ in nothing else, so their order stands as a name.
BIRTH_ORDER = {
    re.compile(r"\b(twin|triplet) ?(1|one|i|a)\b"): "firstborn",
    re.compile(r"\b(twin|triplet) ?(2|two|ii|b)\b"): "secondborn",
    re.compile(r"\btriplet ?(3|three|iii|c)\b"): "thirdborn",
}
SEXES = {
    **dict.fromkeys(_set("m male man boy 1"), "m"),
    **dict.fromkeys(_set("f female woman girl w 2"), "f"),
    **dict.fromkeys(_set("u n 0 9 99"), ""),
}
NO_DATES = _set("1900-01-01 1899-12-30 1899-12-31 1753-01-01 1111-11-11 0001-01-01 0000-00-00")
_SPELLINGS = (
    "st street str,rd road,ave avenue av,dr drive drv dve,ct court crt,pl place,cres crescent cr cresc,ln lane,"
    "cl close,tce terrace ter terr,pde parade,hwy highway,blvd boulevard boulevarde bvd,cct circuit,cir circle,"
    "way wy,gr grove gve,gdns gardens,sq square,esp esplanade,pkwy parkway,trl trail"
)
STREET_TYPES = {spelling: spellings.split()[0] for spellings in _SPELLINGS.split(",") for spelling in spellings.split()}
PLACE_WORDS = {"north": "n", "nth": "n", "south": "s", "sth": "s", "east": "e", "west": "w", "mount": "mt"}
PLACE_WORDS |= {"saint": "st", "northeast": "ne", "northwest": "nw", "southeast": "se", "southwest": "sw"}
DWELLINGS = _set("unit u flat apt apartment suite lot no number")
WORD = re.compile(r"[a-z0-9]+")
HOUSE = re.compile(r"0*(\d+(?:/[1-9]\d*)?) ", re.ASCII)
HOUSE_WORD = re.compile(r"u?0*(\d+[a-z]?)(?:(?<=\d)([a-z]{3,}))?")  # 12, 12a, u3, or 12smith


def words(text: str) -> list[str]:
    """Small Latin letters and digits, split at anything else but an apostrophe."""
    return WORD.findall(anyascii(text).lower().replace("'", "").replace("`", ""))


def given_names(text: str) -> str:
    """'Dr Mary-Anne J.' -> 'mary anne j'."""
    names = [word for word in _name(text) if word not in TITLES]
    if UNNAMED.match(spelt := " ".join(names)):
        return next((name for pattern, name in BIRTH_ORDER.items() if pattern.search(spelt)), "")
    return spelt


def surname(text: str) -> str:
    """ "O'Neill-Müller Jr" -> 'oneill muller'."""
    spelt = " ".join(_name(text))
    return "" if re.match(r"(unknown|unidentified|baby (of|boy|girl)|.*of the house)\b", spelt) else spelt


def _name(text: str) -> list[str]:
    found = words(text)
    if "".join(found) in BLANKS or found == ["n", "a"] or "".join(found).isdigit():
        return []
    # Ii is also a surname.
    return found if found == ["ii"] else [word for word in found if not SUFFIX.fullmatch(word)]


def plain(text: str) -> str:
    """Any other text: its letters and digits."""
    joined = "".join(words(text))
    return "" if joined in BLANKS or joined in NOT_VALUES else joined


def sex(text: str) -> str:
    value = code(text)
    return SEXES.get(value, value)


def date(text: str) -> str:
    """An ISO date, possible or not, as eight digits."""
    usable = re.fullmatch(r"\d{4}-\d\d-\d\d", text, re.ASCII) and text not in NO_DATES and not text.startswith("9999")
    return text.replace("-", "") if usable else ""


def code(text: str) -> str:
    """An id or a category, the same whether it was typed as text or as a number. Zeros alone mean nothing."""
    return plain(re.sub(r"^(\d+)\.0+$", r"\1", text.strip())).lstrip("0")


def number(text: str) -> str:
    """A health or patient number. A long run of one digit is a filler."""
    value = code(text)
    return "" if len(value) > 3 and len(set(value)) == 1 else value


def phone(text: str) -> str:
    """The last eight digits, which do not depend on how a country or area code was written."""
    return number(re.sub(r"\D", "", code(text))[-8:])


def postcode(text: str) -> str:
    value = code(re.sub(r"^(\d{5})-\d{4}$", r"\1", text.strip()))
    return "" if value in ("9999", "99999") or value.startswith("zz99") else value


def suburb(text: str) -> str:
    value = plain(" ".join(PLACE_WORDS.get(word, word) for word in words(text)))
    return "" if NO_HOME.search(value) else value


def address(text: str) -> str:
    """'Unit 3, 12 North Smith Street' -> '3/12|nsmith|st': numbers, the street's name, and its type."""
    # Streets are far fewer than addresses, so the work is done once for each.
    if not (house := HOUSE.match(text)):
        return "".join(_street(text))
    numbers, street = _street(text[house.end() :])
    return street and (f"{house[1]}/{numbers}" if numbers else house[1]) + street


@lru_cache(maxsize=200_000)
def _street(text: str) -> tuple[str, str]:
    found = words(text)
    joined = "".join(found)
    if not joined or joined in BLANKS or joined in NOT_VALUES or NO_HOME.search(joined):
        return "", ""
    numbers, names = [], []
    for word in found:
        if not word.isalpha() and (house := HOUSE_WORD.fullmatch(word)):
            numbers.append(house[1])
            word = house[2]
        if word and word not in DWELLINGS:
            names.append(STREET_TYPES.get(word) or PLACE_WORDS.get(word, word))
    kind = names.pop() if len(names) > 1 and names[-1] in STREET_TYPES else ""
    return ("/".join(numbers), f"|{''.join(names)}|{kind}") if names else ("", "")
