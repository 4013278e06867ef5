"""The ways that one value gets written down wrongly."""

import re
from random import Random

from anyascii import anyascii

from poplink.synthetic.places import STREET_TYPES

_KEYBOARD = ("QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM", "1234567890")
_NEIGHBOURS = {key: row[max(at - 1, 0) : at] + row[at + 1 : at + 2] for row in _KEYBOARD for at, key in enumerate(row)}
_ALIKE = "PH/F CK/K C/K IE/Y EY/Y I/Y EE/EA S/Z MAC/MC SON/SEN OU/O AI/AY GH/G TH/T AN/EN ER/A LL/L NN/N TT/T RR/R"
_SOUNDS = [pair.split("/")[::way] for pair in _ALIKE.split() for way in (1, -1)]
_SHORT = {**STREET_TYPES, "MOUNT": "MT", "PORT": "PT", "NORTH": "NTH", "SOUTH": "STH", "NURSING HOME": "NH"}
_LONG = re.compile(rf"\b({'|'.join(_SHORT)})\b")


def mistype(value: str, random: Random) -> str:
    """Hit the next key, drop a character, double one, or exchange two."""
    if len(value) < 3:
        return value
    # Typists get the first character right more often than the rest.
    at = random.randrange(0 if random.random() < 0.4 else 1, len(value) - 1)
    before, this, following, after = value[:at], value[at], value[at + 1], value[at + 2 :]
    near = random.choice(_NEIGHBOURS.get(this, this))
    slips = [near + following, following, this, this + near + following, this * 2 + following, following + this]
    return (before + random.choice(slips) + after).strip()


def misspell(name: str, random: Random) -> str:
    """Write a name as it sounds, or without its accents and punctuation."""
    plain = re.sub(r"['\- ]", "", anyascii(name))
    if plain != name:
        return random.choice([plain, re.split("[- ]", name)[-1], anyascii(name).replace("-", " ")])
    options = [name.replace(heard, written, 1) for heard, written in _SOUNDS if heard in name]
    return random.choice(options) if options else name + "E"


def wrong_digit(number: str, random: Random) -> str:
    at = random.randrange(1, len(number))
    return number[:at] + random.choice(_NEIGHBOURS[number[at]]) + number[at + 1 :]


def wrong_date(date: str, random: Random) -> str:
    """Exchange day and month, or get one part wrong. The result is a real date, as a hospital's system demands."""
    year, month, day = map(int, date.split("-"))
    kind = random.random()
    if kind < 0.5 and day <= 12 and day != month:
        month, day = day, month
    elif kind < 0.65:
        day = random.randint(1, 28)
    elif kind < 0.78:
        month, day = random.randint(1, 12), min(day, 28)
    else:
        year, day = year + random.choice([-10, -2, -1, -1, 1]), min(day, 28) if month == 2 else day
    return f"{year}-{month:02}-{day:02}"


def placeholder_date(date: str, random: Random) -> str:
    """What a clerk enters for a date that the patient cannot give."""
    return random.choice([f"{date[:4]}-01-01", f"{date[:4]}-01-01", f"{date[:4]}-07-01", "1900-01-01"])


def abbreviate(place: str, random: Random) -> str:
    return _LONG.sub(lambda found: _SHORT[found[0]], place)


def reword_address(address: str, random: Random) -> str:
    """Spell out or drop a unit, leave out a nursing home's name or the street's type, or give a post office box."""
    if "/" in address:
        unit, rest = address.split("/", 1)
        return random.choice([f"UNIT {unit} {rest}", f"U{unit} {rest}", rest]) if unit.isdigit() else rest
    if " NURSING HOME " in address:
        name, street = address.split(" NURSING HOME ")
        return random.choice([f"{name} NURSING HOME", street])
    if not address[0].isdigit():
        return address
    street = address.partition(" ")[2]
    return random.choice(
        [address.rpartition(" ")[0], f"{random.randint(1, 99)} {street}", f"PO BOX {random.randint(1, 999)}"]
    )
