"""The grouping study's results file and report."""

import pyarrow as pa
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from poplink.evaluation.findings import NEAR, Study
from poplink.files import storage, write_small, write_text
from poplink.files.spec import Location, Locations
from poplink.grouping import METHODS
from poplink.reports.page import render

COLUMNS = ["repository_error", "method", "threshold", "precision", "recall", "f"]
# The two best link methods often coincide, so their lines differ in more than colour.
STYLES: dict[str, dict] = {
    "merge": {"color": "#555555", "marker": "s"},
    "best-link": {"color": "#e69f00", "marker": "^", "linewidth": 3.5, "markersize": 7},
    "weighted-best-link": {"color": "#0072b2", "marker": "x", "linestyle": "--"},
    "repair": {"color": "#009e73", "marker": "o"},
}


def outputs(folder: Location) -> tuple[str, str]:
    """Where the results and the report go."""
    return storage.join(folder, "results.csv"), storage.join(folder, "report.html")


def write_study(study: Study, folder: Location, *, inputs: Locations = ()) -> None:
    """Write `results.csv` and `report.html`. Neither holds anything of any record."""
    results, report = outputs(folder)
    page = study_report(study)
    write_small(pa.Table.from_pandas(study.results[COLUMNS], preserve_index=False), results, inputs=inputs)
    write_text(page, report, inputs=inputs)


def study_report(study: Study) -> str:
    """The report, as one page of HTML."""
    best = study.best()
    return render(
        "study.html",
        study=study,
        near=NEAR,
        methods=METHODS,
        best={error: rows.droplevel(0) for error, rows in best.groupby("repository_error")},
        by_quality=_by_quality(study),
        by_threshold=_by_threshold(study),
    )


def _by_quality(study: Study) -> Figure:
    figure, best = Figure(figsize=(10, 4), layout="constrained"), study.best()
    axes = figure.subplots()
    for method in METHODS:
        axes.plot(best.f.xs(method, level="method"), label=method, **STYLES[method])
    own = best.own_f.xs("repair", level="method")
    axes.plot(own, label="repair at the model's threshold", **STYLES["repair"], linestyle=":", fillstyle="none")
    axes.set(xticks=own.index, xlabel="People missing from the repository, and as many duplicated", ylabel="Best F")
    axes.xaxis.set_major_formatter(PercentFormatter(1, 1))
    _finish(figure, [axes])
    return figure


def _by_threshold(study: Study) -> Figure:
    figure, results = Figure(figsize=(10, 7), layout="constrained"), study.results.sort_values("threshold")
    panels = list(figure.subplots(2, 2, sharex=True).flat)
    for axes, (error, trials) in zip(panels, results.groupby("repository_error"), strict=True):
        for method in METHODS:
            axes.plot("threshold", "f", data=trials[trials.method == method], label=method, **STYLES[method])
        axes.axvline(study.model.threshold, color="#999999", linestyle=":", label="the model's threshold for repair")
        # Merge falls to nothing at low thresholds, which would flatten everything else.
        peaks = trials.groupby("method").f.max()
        depth = max(3 * (1 - peaks.min()), 0.02)
        axes.set(title=f"Repository error {100 * error:g}%", ylim=(max(0, 1 - depth), min(1, peaks.max()) + depth / 20))
    figure.supxlabel("Threshold", fontsize="medium")
    figure.supylabel("F", fontsize="medium")
    _finish(figure, panels)
    return figure


def _finish(figure: Figure, panels: list[Axes]) -> None:
    for axes in panels:
        axes.grid(color="#e8ebf0")
        axes.spines[["top", "right"]].set_visible(False)
        axes.ticklabel_format(axis="y", useOffset=False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5, frameon=False)
