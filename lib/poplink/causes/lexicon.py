"""A model's terms, indexed: the exact classifier of the default method, and what its other parts are built from."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from poplink.causes.language import TIME_UNITS
from poplink.causes.model import LISTED, REVIEWED, TRAINED, Codes, Model, Votes, gather
from poplink.causes.segmenting import Segmenter
from poplink.causes.spelling import Speller
from poplink.causes.words import Word, composed, literal, read

_LISTED_WEIGHT = 0.05  # A title says little about how people write.
_BEST_BELOW_TRAINING = 0.9


class Match(NamedTuple):
    """What a classifier says of some words."""

    codes: Codes
    confidence: float
    classifier: str


def deny(word: Word) -> None:
    """Make "not known" one word of its own, which matches nothing that "known" does."""
    word.key, word.denied = f"!{word.key}", False


class Lexicon:
    """Terms are found as written, then by the sound of their words, then by those words in any order."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.reviewed = {composed(term.text): term.codes for term in model.terms if term.source == REVIEWED}
        texts = {term.text: composed(term.text) for term in model.terms}
        plains = {text: literal(joined) for text, joined in texts.items()}
        self._literal = gather((plains[term.text], term) for term in model.terms)
        words = {text: read(joined) for text, joined in texts.items()}
        terms = [(words[term.text], term) for term in model.terms if words[term.text] and not term.divided]
        weights = [_LISTED_WEIGHT if term.source == LISTED else 1.0 for _, term in terms]
        self.speller = Speller((words, weight) for (words, _), weight in zip(terms, weights, strict=True))
        for word in (word for text in words.values() for word in text if word.denied):
            deny(word)
        self.denied = {word.key for words, _ in terms for word in words if word.key[0] == "!"}
        # "Nine day fits" teaches "fits" only where nothing else does.
        timed = {text for text, plain in plains.items() if not TIME_UNITS.isdisjoint(plain.split())}
        keyed = [
            (tuple([word.key for word in words]), term._replace(rows=term.rows / 100) if term.text in timed else term)
            for words, term in terms
        ]
        self.phrases = gather(keyed)
        self._bags = gather((tuple(sorted(keys)), term) for keys, term in keyed)
        self.segmenter = Segmenter(
            [(words, term.rows * weight, weight) for (words, term), weight in zip(terms, weights, strict=True)]
        )
        self._verdicts: dict[int, tuple[Codes, float]] = {}

    @cached_property
    def _noise(self) -> float:
        """How often two training rows of one text disagree, which is the doubt in a text seen once."""
        repeated = [
            votes.rows for votes in self._literal.values() if votes.source == TRAINED and votes.rows.total() > 1
        ]
        agreement = sum(
            sum(n * (n - 1) for n in rows.values()) / rows.total() / (rows.total() - 1) for rows in repeated
        )
        return max(0.01, 1 - (agreement + 20) / (len(repeated) + 20))

    def as_written(self, text: str) -> Match | None:
        """The term that has just these words, small ones and durations included."""
        votes = self._literal.get(literal(text))
        return self._match(votes, 1.0, "exact") if votes else None

    def find(self, words: Sequence[Word]) -> Match | None:
        """The term that these words stand for."""
        keys = tuple([word.key for word in words])
        votes, likeness = self.phrases.get(keys), 0.98
        if votes is None or votes.source == LISTED:
            reordered = self._bags.get(tuple(sorted(keys)))
            if reordered is None:
                return None
            if votes is None or reordered.source != LISTED:
                votes, likeness = reordered, 0.95
        mended = min([word.likeness for word in words])
        return self._match(votes, likeness * mended, "exact" if mended == 1 else "approximate")

    def _match(self, votes: Votes, likeness: float, classifier: str) -> Match:
        if id(votes) not in self._verdicts:
            codes = self.model.winner(votes)
            share = votes.rows[codes] / votes.rows.total()
            if votes.source == TRAINED:
                share *= 1 - self._noise / max(1, votes.rows[codes])
            elif votes.source != REVIEWED:
                share *= _BEST_BELOW_TRAINING
            self._verdicts[id(votes)] = codes, share
        codes, share = self._verdicts[id(votes)]
        if classifier == "exact" and votes.source != TRAINED:
            classifier = votes.source
        return Match(codes, share * likeness, classifier)
