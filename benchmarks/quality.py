"""Linkage quality beside Splink: poplink with no settings and its own threshold, Splink at its best threshold.

    python benchmarks/quality.py PEERS PEOPLE [--batches]

PEERS holds splink_quality.py and splink_speed.py. PEOPLE holds CSV files with record_id and truth columns.
With --batches, each of those files is instead linked in four batches by every method.
"""

import ast
import json
import tempfile
import time
from pathlib import Path

import pandas as pd
import typer
from processes import admissions, linked_quality, poplink, python

from poplink.evaluation.metrics import quality
from poplink.grouping import METHODS


def beside_splink(peers: Path, people: Path, folder: Path, records: int, seed: int) -> None:
    print("| Data | Measure | poplink | Splink at its best | Errors, as a share of Splink's |\n|---|---|---|---|---|")
    generated = [admissions(folder, profile, records, seed) for profile in ("wa", "sa", "nsw")]
    for file in [*sorted(people.glob("*.csv")), *generated]:
        poplink("link", file, "--repository", folder / file.stem)
        found = linked_quality(folder / file.stem, file)
        if file in generated:
            *swept, last = python("-B", peers / "splink_speed.py", "duckdb", file, "sweep").output.splitlines()
            scores = [json.loads(last), *(ast.literal_eval(line[line.index("{") :]) for line in swept if "{" in line)]
            measure, ours, theirs = "B-cubed F", found.b3_f, max(score["b3"] for score in scores)
        else:
            best = python("-B", peers / "splink_quality.py", file).output.rpartition("best:")[2]
            measure, ours, theirs = "pairwise F", found.f, ast.literal_eval(best.strip())[0]
        print(f"| {file.stem} | {measure} | {ours:.4f} | {theirs:.4f} | {(1 - ours) / (1 - theirs):.2f} |", flush=True)


def in_batches(people: Path, folder: Path) -> None:
    """In one Spark session, through the Python functions."""
    from poplink import Files, export, link

    print("| Data | Method | Pairwise F | Seconds for four batches |\n|---|---|---|---|")
    for file in sorted(people.glob("*.csv")):
        table = pd.read_csv(file, dtype=str, keep_default_na=False)
        quarters = [folder / f"{file.stem}-{number}.csv" for number in range(4)]
        for number, quarter in enumerate(quarters):
            table[table.index * 4 // len(table) == number].drop(columns="truth").to_csv(quarter, index=False)
        for method in METHODS:
            started, repository = time.perf_counter(), folder / f"{file.stem}-{method}"
            for quarter in quarters:
                link(Files(quarter), repository, method=method)
            seconds = time.perf_counter() - started
            both = export(repository).toPandas().merge(table, on="record_id", how="outer")
            print(
                f"| {file.stem} | {method} | {quality(both.person_id, both.truth).f:.4f} | {seconds:.0f} |", flush=True
            )


def main(peers: Path, people: Path, batches: bool = False, records: int = 250_000, seed: int = 7) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if batches:
            in_batches(people, Path(folder))
        else:
            beside_splink(peers, people, Path(folder), records, seed)


if __name__ == "__main__":
    typer.run(main)
