"""Walking the pairs within blocks, and keeping those whose weight could reach a threshold."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numba.extending import intrinsic

from poplink.linkage.columns import Array
from poplink.linkage.parts import Parts
from poplink.linkage.weights import Scale

STEP = 4_000_000  # Pairs walked between looks at the survivors.
TILE = 256  # Rows of a block that are laid side by side, where they stay in the processor's cache.
ROUNDING = 0.01  # Bounds are added in single precision, so they are given this much room.


class Bounds(NamedTuple):
    """Every comparison's clues, as arrays of (row, clue). A comparison's clues end at its entry of `ends`."""

    letters: Array
    tags: Array
    sought: Array
    slack: Array
    high: Array  # The most that a pair of this row can weigh if it passes the clue.
    floor: Array  # (row, comparison): the most that it can weigh if it passes none.
    ends: Array

    @classmethod
    def of(cls, scales: Sequence[Scale], parts: Parts) -> "Bounds":
        clues, high, floor, ends = [], [], [], []
        for scale in scales:
            own = scale.comparison.clues(parts)
            clues += own
            high += [np.maximum(scale.most(parts, clue.levels), 0) for clue in own]
            rest = scale.most(parts, [n for n in scale.comparison.names() if not any(n in clue.levels for clue in own)])
            floor.append(np.where(scale.comparison.complete(parts), rest, np.maximum(rest, 0)))
            ends.append(len(clues))

        def stack(columns: Sequence[Array], kind: type) -> Array:
            return np.ascontiguousarray(np.array(columns, kind).reshape(len(columns), len(parts)).T)

        return cls(
            stack([clue.letters for clue in clues], np.uint64),
            stack([clue.tags for clue in clues], np.uint64),
            stack([clue.sought for clue in clues], np.uint64),
            stack([clue.slack for clue in clues], np.int8),
            stack(high, np.float32),
            stack(floor, np.float32),
            np.array(ends, np.int64),
        )


def survivors(
    rows: Array, first: Array, last: Array, earlier: Array, bounds: Bounds, threshold: float
) -> Iterator[tuple[Array, Array, Array]]:
    """Pair each of `rows` with `rows[first:last]`, and give in bounded chunks the pairs (a, b) worth comparing.

    With them comes the bound of each (pair, comparison). A pair that shares a key in `earlier` (row, pass) is left out.
    """
    walked = np.cumsum(last - first)
    cuts = np.unique([0, *np.searchsorted(walked, np.arange(STEP, walked[-1] if len(rows) else 0, STEP)), len(rows)])
    for start, stop in zip(cuts[:-1], cuts[1:], strict=True):  # noqa: RUF007
        room = int((last[start:stop] - first[start:stop]).sum())
        a, b, most = np.empty(room, np.int32), np.empty(room, np.int32), np.empty((room, len(bounds.ends)), np.float32)
        kept = _walk(rows, first, last, start, stop, earlier, *bounds, float(threshold - ROUNDING), a, b, most)
        yield a[:kept].astype(np.intp), b[:kept].astype(np.intp), most[:kept].copy()


def _count_bits(_: Any, word: Any) -> Any:
    """The processor's count of set bits."""
    return numba.int64(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_bits: Any = intrinsic(_count_bits)


@numba.njit(cache=True, nogil=True)
def _walk(
    rows: Array, first: Array, last: Array, start: int, stop: int, earlier: Array,
    letters: Array, tags: Array, sought: Array, slack: Array, high: Array, floor: Array, ends: Array,
    threshold: float, left: Array, right: Array, most: Array,
) -> int:  # fmt: skip
    """Each row meets a tile of its block one clue at a time, in loops that the compiler turns into vector code."""
    clues, comparisons = letters.shape[1], len(ends)
    their_letters, their_tags = np.empty((clues, TILE), np.uint64), np.empty((clues, TILE), np.uint64)
    their_sought, their_slack = np.empty((clues, TILE), np.uint64), np.empty((clues, TILE), np.int8)
    their_high, their_floor = np.empty((clues, TILE), np.float32), np.empty((comparisons, TILE), np.float32)
    bound, total = np.empty((comparisons, TILE), np.float32), np.empty(TILE, np.float32)
    kept = 0
    while start < stop:
        after, reach = start, 0
        while after < stop and first[after] == first[start]:
            after, reach = after + 1, max(reach, last[after])
        for tile in range(first[start], reach, TILE):
            for at in range(min(TILE, reach - tile)):
                b = rows[tile + at]
                for clue in range(clues):
                    their_letters[clue, at], their_tags[clue, at] = letters[b, clue], tags[b, clue]
                    their_sought[clue, at], their_slack[clue, at] = sought[b, clue], slack[b, clue]
                    their_high[clue, at] = high[b, clue]
                for comparison in range(comparisons):
                    their_floor[comparison, at] = floor[b, comparison]
            for place in range(start, after):
                a, width, begin = rows[place], min(TILE, last[place] - tile), 0
                if width <= 0:
                    continue
                for at in range(width):
                    total[at] = 0
                for comparison in range(comparisons):
                    our_floor = floor[a, comparison]
                    for at in range(width):
                        bound[comparison, at] = max(our_floor, their_floor[comparison, at])
                    for clue in range(begin, ends[comparison]):
                        ours, our_tags, our_sought = letters[a, clue], tags[a, clue], sought[a, clue]
                        our_slack, our_high = slack[a, clue], high[a, clue]
                        for at in range(width):
                            theirs = their_letters[clue, at]
                            apart = max(_bits(ours & ~theirs), _bits(theirs & ~ours))
                            shared = (our_tags & their_sought[clue, at]) | (their_tags[clue, at] & our_sought)
                            passes = (apart <= min(our_slack, their_slack[clue, at])) | (shared != 0)
                            raised = max(bound[comparison, at], min(our_high, their_high[clue, at]))
                            bound[comparison, at] = raised if passes else bound[comparison, at]
                    for at in range(width):
                        total[at] += bound[comparison, at]
                    begin = ends[comparison]
                for at in range(width):
                    if total[at] < threshold:
                        continue
                    b, covered = rows[tile + at], False
                    for other in range(earlier.shape[1]):
                        covered |= (earlier[a, other] == earlier[b, other]) & (earlier[a, other] != 0)
                    left[kept], right[kept] = a, b
                    for comparison in range(comparisons):
                        most[kept, comparison] = bound[comparison, at]
                    kept += int(not covered)
        start = after
    return kept
