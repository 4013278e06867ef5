"""Finding a person for each record of a batch, and working out what that does to the records already held."""

from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from poplink.linkage.profiles import standardise
from poplink.linkage.resolving import Resolution, resolve
from poplink.operations import constraints, regrouping
from poplink.operations.strategy import Strategy
from poplink.repository import ids
from poplink.repository.reading import Repository
from poplink.spark import keep

MEMBER = ("key", "person", "profile", "seeded", "was", "former", "settled")


@dataclass(frozen=True)
class Placing:
    """`records`: the batch, with person and profile. `places`: key, person, profile of those regrouped."""

    resolution: Resolution
    records: DataFrame
    evidence: DataFrame
    places: DataFrame | None = None


def place(new: DataFrame, before: Repository, strategy: Strategy, change: int) -> Placing:
    """Link records that the repository does not hold."""
    settings = strategy.settings
    held = constraints.completed(before.records(), settings) if before.holds("records") else None
    decisions = constraints.decisions_in_force(before)
    if held is not None and decisions is not None:
        # People are only ever split by regrouping, so the must-links among them need no guarding here.
        decisions = keep(constraints.between_profiles(decisions.where(~F.col("same")), held))
    return _resolved(standardise(_unseeded(new), settings), held, decisions, before, strategy, change)


def place_amended(new: DataFrame, amended: DataFrame, before: Repository, strategy: Strategy, change: int) -> Placing:
    """Take amended records out of their people, link them with the new ones, then split anyone no longer connected."""
    settings = strategy.settings
    affected = regrouping.members_with(before, amended, settings)
    staying = keep(regrouping.with_standing_profiles(affected.join(amended, "key", "left_anti")))
    others = constraints.completed(before.records(), settings).join(affected.select("key"), "key", "left_anti")
    held = regrouping.as_members(others).unionByName(staying)
    returning = keep(amended.join(affected.select("key", "seeded", "was"), "key", "inner"))

    alone = returning.withColumn("profile", F.col("key"))
    ties = ("key", "profile", "seeded", "was")
    ruled = constraints.seeded_links(staying.select(*ties).union(alone.select(*ties))).withColumn("same", F.lit(True))
    if (decisions := constraints.decisions_in_force(before)) is not None:
        ruled = ruled.unionByName(
            constraints.between_profiles(decisions, held.select(*ties).union(alone.select(*ties)))
        )
    incoming = standardise(_unseeded(new).unionByName(returning, allowMissingColumns=True), settings)
    linked = _resolved(incoming, held, keep(ruled), before, strategy, change)

    columns = [*MEMBER, *settings.standard_columns]
    merges = F.broadcast(keep(linked.resolution.merges))
    held = held.join(merges, "person", "left").withColumn("person", F.coalesce("into", "person"))
    records = keep(linked.records)
    arrived = records.withColumns({"former": F.lit(None).cast("long"), "settled": F.lit(False)})
    everyone = held.select(columns).union(arrived.select(columns))
    people = keep(everyone.join(affected.select("key"), "key", "left_semi").select("person"))
    members = keep(everyone.join(people, "person", "left_semi"))
    earlier = regrouping.links_among(before, keep(before.records().join(members.select("key"), "key", "left_semi")))
    links = regrouping.inherited(earlier, members).unionByName(regrouping.scored_links(linked.evidence))
    regrouped = regrouping.regroup(
        members.withColumn("former", F.col("profile")),
        links,
        decisions,
        linked.resolution.model,
        strategy.memory,
        change=change,
    )
    # The seeded links given to `resolve` are not decisions, and regrouping restates those that are.
    evidence = linked.evidence.where(F.col("weight").isNotNull())
    evidence = evidence.unionByName(regrouped.evidence.join(evidence, ["left", "right"], "left_anti"))
    return Placing(linked.resolution, relocated(records, regrouped.places), evidence, regrouped.places)


def relocated(records: DataFrame, places: DataFrame) -> DataFrame:
    """Records, with the person and profile that `places` gives for any of them."""
    moved = records.join(places.select("key", F.struct("person", "profile").alias("_place")), "key", "left")
    return moved.withColumns({name: F.coalesce(f"_place.{name}", name) for name in ("person", "profile")}).drop(
        "_place"
    )


def _unseeded(records: DataFrame) -> DataFrame:
    return records.withColumn("seeded", F.lit(None).cast("long"))


def _resolved(
    incoming: DataFrame,
    held: DataFrame | None,
    decisions: DataFrame | None,
    before: Repository,
    strategy: Strategy,
    change: int,
) -> Placing:
    settings = strategy.settings
    facts = constraints.facts(settings)
    resolution = resolve(
        incoming.withColumns(facts) if facts else incoming,
        None if held is None else constraints.held_profiles(held, settings, labelled=before.holds("seeded_ids")),
        strategy.model,
        settings,
        method=strategy.memory.method,
        threshold=strategy.memory.threshold,
        decisions=decisions,
    )
    person = F.coalesce("person", ids.new_person(change, F.col("leader")))
    records = resolution.records.withColumns({"person": person, "linked": F.lit(change)})
    return Placing(resolution, records, resolution.evidence)
