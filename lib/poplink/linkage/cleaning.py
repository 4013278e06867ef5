"""One value as typed -> its standard form, or "" for a blank or a placeholder. Stored records hold these forms."""

import re
from functools import lru_cache
from itertools import dropwhile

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
NO_HOME = re.compile(
    r"no(fixed|known|permanent|current|usual)|homeless|^unknown(st|street|rd|road|address)$"
    r"|^(nfa|nfpa|noaddress|addressunknown|addressnotknown|overseas|itinerant|transient)$"
)
TITLES = _set("mr mrs ms miss mx dr sir dame lady lord rev revd reverend prof professor master mstr capt madam")
SUFFIX = re.compile(r"jn?r|sn?r|iii?|esq|bt|baronet|\d+(st|nd|rd|th)")
GENERATIONS = {"jr": "jr", "jnr": "jr", "ii": "jr", "sr": "sr", "snr": "sr", "iii": "iii", "iv": "iv"}
UNNAMED = re.compile(
    r"(baby(of|boy|girl)?|infant|newborn|neonate|unborn|b o|bo of|unknown|unidentified|unnamed|male|female|twin|triplet"
    r"|child|adult|person|patient|resident|occupant|gentleman|wife|husband|mother|father|daughter)\b"
    r"|(son|boy|girl|man|woman|head) of\b|of the\b|(boy|girl|null|none)$"
)
# Each is someone's name, but not when the other name is one of these too, or a placeholder.
FILLERS = NOT_VALUES | _set("male female patient anon x trauma test baby")
# Unnamed twins differ in nothing else, so their order stands as a name.
BIRTH_ORDERS = {
    **dict.fromkeys(_set("1 one i a"), "firstborn"),
    **dict.fromkeys(_set("2 two b"), "secondborn"),
    **dict.fromkeys(_set("3 three c"), "thirdborn"),
}
BIRTH_ORDER = re.compile(rf"\b(?:twin|triplet|baby|infant|boy|girl|male|female) ?({'|'.join(BIRTH_ORDERS)})\b ?")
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
    """'Dr Mary-Anne J.' -> 'mary anne j'. Jr or Sr, in either name, follows a bar."""
    names, generation = _name(re.sub(r"(?i)\b(twin|triplet) ?(i{2,3})\b", lambda it: f"twin {len(it[2])}", text))
    spelt = " ".join(dropwhile(TITLES.__contains__, names))
    if order := BIRTH_ORDER.search(spelt):
        named = spelt[order.end() :]
        return named if named and not UNNAMED.match(named) and not named.startswith("of ") else BIRTH_ORDERS[order[1]]
    return spelt + generation if spelt and not UNNAMED.match(spelt) else ""


def surname(text: str) -> str:
    """`O'Neill-Müller Jr` -> `oneill muller|jr`."""
    names, generation = _name(text)
    spelt = " ".join(names)
    unnamed = re.match(r"(unknown|unidentified|baby (of|boy|girl)|.*of the house)\b", spelt)
    return spelt + generation if spelt and not unnamed else ""


def _name(text: str) -> tuple[list[str], str]:
    found = words(text)
    if "".join(found) in BLANKS or found == ["n", "a"] or "".join(found).isdigit():
        return [], ""
    if found == ["ii"]:  # Also a surname.
        return found, ""
    generation = next((f"|{GENERATIONS[word]}" for word in found[1:] if word in GENERATIONS), "")
    found[1:] = [word for word in found[1:] if word not in GENERATIONS]
    return [word for word in found if not SUFFIX.fullmatch(word)], generation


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
