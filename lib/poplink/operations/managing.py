"""Looking after a repository: its status and history, rolling back, retraining and maintenance."""

from dataclasses import dataclass, replace

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from poplink.errors import PoplinkError
from poplink.files.spec import Location
from poplink.linkage import matching
from poplink.linkage.model import Model
from poplink.operations import constraints, strategy
from poplink.operations.removing import finish_erasing
from poplink.operations.strategy import Config
from poplink.operations.summary import Summary
from poplink.progress import step
from poplink.repository import upkeep
from poplink.repository.history import Change, Memory
from poplink.repository.reading import Repository
from poplink.repository.writing import changing
from poplink.spark import session


@dataclass(frozen=True)
class Status:
    """A repository now. `memory` holds the settings, method and threshold that the next batch will use."""

    change: int
    people: int
    sources: dict[str, int]
    memory: Memory
    model: Model | None

    @property
    def records(self) -> int:
        return sum(self.sources.values())


def status(repository: Location, *, spark: SparkSession | None = None) -> Status:
    """Count the people, and the records of each source."""
    state = Repository.open(spark or session(), repository)
    records = state.records()
    sources: dict[str, int] = dict(sorted(records.groupBy("source").count().collect()))
    return Status(
        state.history.last, records.select("person").distinct().count(), sources, state.history.memory, state.model
    )


def history(repository: Location, *, spark: SparkSession | None = None) -> list[Change]:
    """Every change, oldest first, rolled back or not."""
    return list(Repository.open(spark or session(), repository).history.changes)


def rollback(repository: Location, *, to: int, spark: SparkSession | None = None) -> Summary:
    """Return to the state after change `to`, its model and settings too. This is a new change: no number is reused."""
    with changing(spark or session(), repository) as attempt:
        now, target = attempt.before.history, attempt.before.history.up_to(to)
        counts = {"records": target.memory.records}
        if erases := [change.number for change in now.changes[to:] if change.command == "erase"]:
            raise PoplinkError(
                f"Change {erases[-1]} erased records, which cannot be undone: roll back to it or to a later change. "
                "`poplink delete` takes out the records of an earlier batch."
            )
        if target.live() == now.live():
            return Summary(None, counts)
        attempt.publish("rollback", memory=target.memory, counts=counts, base=to)
        return Summary(attempt.number, counts)


def train(repository: Location, *, config: Config = None, spark: SparkSession | None = None) -> Summary:
    """Train a new model on the records held, for later batches. It replaces a pinned one; no one is regrouped."""
    with changing(spark or session(), repository) as attempt:
        before = attempt.before
        chosen = strategy.choose(before.history.memory.model_copy(update={"pinned": False}), None, config=config)
        settings = chosen.settings
        held = constraints.held_profiles(constraints.completed(before.records(), settings), settings, labelled=True)
        if not before.history.memory.records:
            raise PoplinkError("The repository holds no records to train on.")
        model = matching.train(held.select("key", *settings.standard_columns, F.col("label").alias("person")), settings)
        counts = {"profiles": model.trained_on}
        if model == before.model and chosen.memory == before.history.memory:
            return Summary(None, counts)
        memory, stored = strategy.with_model(replace(chosen, model=None), model, attempt.number)
        attempt.publish("train", memory=memory, counts=counts, model=stored)
        return Summary(attempt.number, counts)


def maintain(repository: Location, *, retain_hours: float = 24, spark: SparkSession | None = None) -> None:
    """Compact the tables, and clear what failed runs left. Every past state stays readable.

    Files that compaction replaces are deleted by a run at least `retain_hours` later, so running readers can finish.
    """
    if not retain_hours >= 0:
        raise PoplinkError("--retain-hours cannot be negative.")
    with changing(spark or session(), repository, purges=True) as attempt:
        if upkeep.erase_unfinished(attempt.before):
            with upkeep.erasing(attempt.before):
                finish_erasing(attempt.before)
        with step("Compacting"):
            upkeep.compact(attempt.before, retain_hours=retain_hours)
