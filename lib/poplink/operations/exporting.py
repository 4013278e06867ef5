"""Who is who: now, after any earlier change, and between two."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from poplink.files.spec import Location
from poplink.repository.reading import Repository
from poplink.spark import session


def export(repository: Location, *, as_of: int | None = None, spark: SparkSession | None = None) -> DataFrame:
    """source, record_id, person_id, in order of arrival: now, or after change `as_of`."""
    state = Repository.open(spark or session(), repository, as_of=as_of)
    return _people(state).orderBy("key").select("source", "record_id", "person_id")


def retired(repository: Location, *, as_of: int | None = None, spark: SparkSession | None = None) -> DataFrame:
    """retired_id, and the person_id that it resolves to: null if all its records were removed."""
    state = Repository.open(spark or session(), repository, as_of=as_of)
    named = state.with_person_id(state.with_person_id(state.retired(), "retired", "retired_id"))
    return named.orderBy("retired").select("retired_id", "person_id")


def changes(
    repository: Location, *, since: int, until: int | None = None, spark: SparkSession | None = None
) -> DataFrame:
    """The records that differ between the states after two changes: source, record_id, change, was, person_id.

    `change` is added, removed, merged (the id that it `was` under is retired), moved (that id lives on) or amended.
    """
    latest = Repository.open(spark or session(), repository)
    then, now = _people(latest.as_of(since)), _people(latest if until is None else latest.as_of(until))
    both = then.toDF("_key", "source", "record_id", "_version", "was").join(now, ["source", "record_id"], "full")
    living = now.select(F.col("person_id").alias("was"), F.lit(True).alias("_lives")).distinct()
    moved = F.col("was") != F.col("person_id")
    kind = (
        F.when(F.col("was").isNull(), "added")
        .when(F.col("person_id").isNull(), "removed")
        .when(moved & F.col("_lives"), "moved")
        .when(moved, "merged")
        .otherwise("amended")
    )
    differing = both.where(~F.struct("was", "_version").eqNullSafe(F.struct("person_id", "version")))
    return (
        differing.join(living, "was", "left")
        .orderBy(F.coalesce("key", "_key"))
        .select("source", "record_id", kind.alias("change"), "was", "person_id")
    )


def _people(state: Repository) -> DataFrame:
    records = state.with_person_id(state.records().select("key", "source", "record_id", "change", "person"))
    return records.select("key", "source", "record_id", F.col("change").alias("version"), "person_id")
