"""Running a whole process, and what it cost."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import psutil
import pyarrow.parquet as pq

from poplink.evaluation.metrics import Quality, quality
from poplink.synthetic.admissions import admissions_table


class Cost(NamedTuple):
    seconds: float
    peak: float  # GB, of the process and all its children.
    driver: float  # GB, of the process alone.
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak:.1f} GB"


def process_cost(*arguments: object) -> Cost:
    """Run a program with its arguments, start-up included."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        started, peak, driver = time.perf_counter(), 0, 0
        process = psutil.Popen(list(map(str, arguments)), stdout=output, stderr=messages)
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes = [each.memory_info().rss for each in (process, *process.children(recursive=True))]
                peak, driver = max(peak, sum(sizes)), max(driver, sizes[0])
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(0.5)
        seconds = time.perf_counter() - started
        output.seek(0)
        messages.seek(0)
        if process.returncode:
            raise SystemExit(f"{arguments} failed:\n{messages.read()[-3000:]}")
        return Cost(seconds, peak / 2**30, driver / 2**30, output.read())


def python(*arguments: object) -> Cost:
    return process_cost(sys.executable, *arguments)


def poplink(*arguments: object) -> Cost:
    return python("-m", "poplink", *arguments)


def admissions(folder: Path, profile: str, records: int, seed: int) -> Path:
    """One Parquet file of synthetic admissions, which the peers can read too."""
    path = folder / f"{profile}-{records}-{seed}.parquet"
    if not path.exists():
        pq.write_table(admissions_table(records, profile=profile, seed=seed), path, row_group_size=125_000)
    return path


def linked_quality(repository: Path, labelled: Path) -> Quality:
    """A repository's people against the `truth` column of the file that was linked."""
    people = f"{repository}-people.parquet"
    poplink("export", "--repository", repository, "--out", people)
    columns = ["record_id", "truth"]
    if labelled.suffix == ".csv":
        truth = pd.read_csv(labelled, usecols=columns, dtype=str)
    else:
        truth = pd.read_parquet(labelled, columns=columns)
    both = pd.read_parquet(people).merge(truth, how="outer", validate="1:1")
    return quality(both.person_id, both.truth)
