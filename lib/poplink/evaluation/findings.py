"""What the study's trials show: each method's best, how wide that is, and what to use."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from poplink.grouping import METHODS
from poplink.linkage.model import Model

NEAR = 0.001  # A threshold is in the best range while F stays within this of the method's best.


@dataclass(frozen=True)
class Study:
    """`results` has a row for each trial: repository_error, method, threshold, join_threshold, precision, recall, f.

    `duplicated` is how many people the worst repository holds twice.
    """

    results: pd.DataFrame
    model: Model
    records: int
    people: int
    batches: int
    duplicated: int

    def best(self) -> pd.DataFrame:
        """A row for each (repository_error, method).

        threshold, f: the best of the sweep. own_f: F at the threshold that the model gives the method.
        removed, own_removed: the share of the errors (1 - F) of merge at its best that those remove.
        low, high: the unbroken range of thresholds near the best; `open` if it meets an end of the sweep.
        """
        curves = self.results.sort_values("threshold").groupby(["repository_error", "method"])
        keys = pd.MultiIndex.from_product([sorted(set(self.results.repository_error)), METHODS], names=curves.keys)
        best = pd.DataFrame([self._peak(curves.get_group(key), key[1]) for key in keys], index=keys)
        of_merge = 1 - best.f.xs("merge", level="method")
        for name, f in (("removed", best.f), ("own_removed", best.own_f)):
            best[name] = 1 - (1 - f).div(of_merge.where(of_merge > 0), level="repository_error")
        return best

    def recommended(self) -> tuple[str, float, float]:
        """For a repository of unknown quality: the method and threshold least far behind the best F, and how far.

        Among equals, the threshold nearest the model's, then the simpler method.
        """
        results, own = self.results, self.model.threshold_for
        behind = results.groupby("repository_error").f.transform("max") - results.f
        worst = behind.groupby([results.method, results.threshold]).max()
        method, threshold = min(
            worst.index, key=lambda key: (worst[key], abs(key[1] - own(key[0])), METHODS.index(key[0]))
        )
        return method, float(threshold), float(worst[method, threshold])

    def _peak(self, curve: pd.DataFrame, method: str) -> dict[str, float]:
        thresholds, f = curve.threshold.to_numpy(), curve.f.to_numpy()
        from_model = abs(thresholds - self.model.threshold_for(method))
        peak = np.lexsort((from_model, -f))[0]
        far = np.flatnonzero(f < f[peak] - NEAR)
        low, high = far[far < peak].max(initial=-1) + 1, far[far > peak].min(initial=len(f)) - 1
        return {
            "threshold": thresholds[peak],
            "f": f[peak],
            "own_f": f[from_model.argmin()],
            "low": thresholds[low],
            "high": thresholds[high],
            "open": bool(low == 0 or high == len(f) - 1),
        }
