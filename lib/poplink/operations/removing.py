"""Delete records, or erase them from all history."""

from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from poplink import files, scratch
from poplink.errors import PoplinkError
from poplink.files.spec import Location
from poplink.linkage import matching
from poplink.linkage.model import Model
from poplink.operations import constraints, regrouping
from poplink.operations.delivery import Table, load, named_ids, session_of, source_of
from poplink.operations.intake import ID
from poplink.operations.summary import Summary, founds_person, tally
from poplink.progress import step
from poplink.repository import ids, upkeep
from poplink.repository.reading import Repository, broadcast_if_small
from poplink.repository.writing import Attempt, changing
from poplink.spark import keep


def delete(
    records: Table, repository: Location, *, source: str | None = None, source_column: str | None = None
) -> Summary:
    """Remove the records that a table lists (record_id, and source), and split anyone whom they held together.

    They stay in earlier states, and a rollback brings them back. A later delivery does not.
    """
    with changing(session_of(records), repository) as attempt:
        before = attempt.before
        listed = _listed(records, before, source, source_column)
        found = _found(listed, before.records(), before.removed())
        if not (count := found.count()):
            return Summary(None, {"deleted": 0})
        counts = {"deleted": count}
        _remove(attempt, "delete", found, counts)
        return Summary(attempt.number, counts)


def erase(
    records: Table, repository: Location, *, source: str | None = None, source_column: str | None = None
) -> Summary:
    """Delete records, and take their identifiers out of every file of the repository. It cannot be rolled back.

    Records that were deleted or rolled back earlier, or that only a failed run wrote, can be erased too.
    """
    with changing(session_of(records), repository, purges=True) as attempt:
        before = attempt.before
        listed = _listed(records, before, source, source_column).join(upkeep.erased(before), "tomb", "left_anti")
        found = _found(listed, upkeep.written(before), upkeep.erased(before))
        counts = {"erased": found.select("tomb").distinct().count()}
        if counts["erased"] or upkeep.erase_unfinished(before):
            with upkeep.erasing(before):
                finish_erasing(_remove(attempt, "erase", found, counts) if counts["erased"] else before)
        return Summary(attempt.number if counts["erased"] else None, counts)


def finish_erasing(repository: Repository) -> None:
    """Take the records that published erases name out of the models and the files."""
    with step("Erasing from the files"):
        # Models first: once the records are gone, nothing says which values were theirs.
        models = {c.number: Model.from_json(c.model) for c in repository.history.changes if c.model}
        written = reduce(
            constraints.completed, [model.settings for model in models.values()], upkeep.written(repository)
        )
        written = written.where(F.col("key").isNotNull())
        unheld = matching.unheld_values(
            list(models.values()), written.join(upkeep.erased(repository), "key", "left_anti")
        )
        if any(unheld.values()):
            # A value that others share stays, or every Smith would count as rare. So does one that a pinned model
            # brought from elsewhere.
            foreign = matching.unheld_values(list(models.values()), written)
            theirs = {part: values - foreign[part] for part, values in unheld.items()}
            upkeep.replace_models(repository, {number: m.without(theirs).to_json() for number, m in models.items()})
        upkeep.purge(repository)
        scratch.sweep()


def only_source(repository: Repository, cure: str) -> str:
    """The source that an id belongs to when none is named."""
    sources = sorted(repository.history.memory.fields)
    if len(sources) > 1:
        raise PoplinkError(f"The repository has several sources ({', '.join(sources[:10])}): {cure}.")
    return sources[0]


def _listed(table: Table, repository: Repository, source: str | None, source_column: str | None) -> DataFrame:
    """source, record_id, tomb."""
    sourced, named = source_of(source, source_column)
    mapped = repository.history.memory.mappings.get(source or "", {})
    usual = {name: column for name, column in mapped.items() if name == "record_id"}
    frame = load(table, files.Wanted(("record_id", *named), ("source",), mapping=named, usual_mapping=usual)).frame
    if "source" not in frame.columns:
        sourced = F.lit(source or only_source(repository, "give --source, or a source column"))
    elif source is None:
        sourced = F.col("source")
    elif others := frame.where(F.col("source").isin(list({*repository.history.memory.fields} - {source}))).head(1):
        raise PoplinkError(f"--source is {source!r}, but the list has records of {others[0].source!r}. Leave it out.")
    return keep(frame.select(sourced.alias("source"), "record_id").distinct().withColumn("tomb", ids.tombstone()))


def _found(listed: DataFrame, records: DataFrame, removed: DataFrame) -> DataFrame:
    """key, tomb of the listed records. A mistyped id must not pass for a removal, so one never seen is refused."""
    found = keep(
        records.select("key", *ID)
        .join(broadcast_if_small(listed, listed.count()), ID, "inner")
        .select("key", "tomb")
        .distinct()
    )
    unknown = listed.join(found.union(removed), "tomb", "left_anti")
    if count := unknown.count():
        raise PoplinkError(f"The repository does not hold {named_ids(unknown, count)}. Nothing was removed.")
    return found


def _remove(attempt: Attempt, command: str, found: DataFrame, counts: dict[str, int]) -> Repository:
    """Publish the removal, adding to `counts` what it did to people."""
    before, rows = attempt.before, sum(counts.values())
    with step("Regrouping the people affected"):
        members, _ = regrouping.members_with(before, found, rows, before.settings)
        regrouped = regrouping.regroup(
            regrouping.without(members, found, rows),
            regrouping.links_among(before, members),
            constraints.decisions_in_force(before),
            before.model,
            before.history.memory,
            change=attempt.number,
        )
        removals = found.join(members.select("key", "was"), "key", "left")
        moves = attempt.move(regrouped.moves.unionByName(removals, allowMissingColumns=True))
        done = tally(new_people=moves.where(founds_person(attempt.number)), held=removals.dropna(subset="was"))
    counts["new_people"] = done["new_people"]
    attempt.add("evidence", regrouped.evidence, rows=done["held"])
    memory = before.history.memory
    with step("Writing to the repository"):
        return attempt.publish(
            command, memory=memory.model_copy(update={"records": memory.records - done["held"]}), counts=counts
        )
