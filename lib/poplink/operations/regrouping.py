"""Regrouping the few people whom an amendment, a deletion or a decision touches.

Members are all the records of those people: key, person, profile, seeded, std_*, and
was (the person before this change, null for a new record), former (the profile that its evidence is filed under)
and settled (its identifiers are neither new nor amended).
"""

from dataclasses import dataclass

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from poplink.grouping.distributed import group_vertices
from poplink.linkage import matching
from poplink.linkage.model import Model
from poplink.linkage.settings import Settings
from poplink.operations.constraints import between_profiles, completed, seeded_links
from poplink.repository import ids
from poplink.repository.history import Memory
from poplink.repository.reading import LINKS, Repository
from poplink.spark import keep

# Seeded links outrank every weight. Among them, the scored ones come first, so a decision parts a person sensibly.
SEEDED_LINK, SEEDED_PAIR = 2.0**20, 2.0**21


@dataclass(frozen=True)
class Regrouped:
    """`places`: key, person, profile for each member. `evidence`: the links that now hold each person together."""

    places: DataFrame
    evidence: DataFrame


def members_with(repository: Repository, keys: DataFrame, settings: Settings) -> DataFrame:
    """Every record of the people who hold one of `keys`, as members. Two scans of the repository, and no shuffle."""
    records = completed(repository.records(), settings)
    people = keep(records.join(keys.select("key"), "key", "left_semi").select("person").distinct())
    return keep(as_members(records.join(people, "person", "left_semi")))


def as_members(records: DataFrame) -> DataFrame:
    """Held records, before anything has happened to them."""
    return records.withColumns({"was": F.col("person"), "former": F.col("profile"), "settled": F.lit(True)})


def links_among(repository: Repository, members: DataFrame) -> DataFrame:
    """left, right, weight: the scored pairs that linked these records. They stand, whatever the model is now."""
    return scored_links(repository.evidence(among=members))


def scored_links(evidence: DataFrame) -> DataFrame:
    """left, right, weight of the evidence that linked, leaving out must-link decisions."""
    return evidence.where(F.col("outcome").isin(*LINKS) & F.col("weight").isNotNull()).select("left", "right", "weight")


def inherited(links: DataFrame, members: DataFrame) -> DataFrame:
    """Links between `former` profiles, on the records that stand for those now. A link goes with its last record."""
    for end in ("left", "right"):
        links = links.join(_heirs(members).toDF(end, "heir"), end, "inner").drop(end).withColumnRenamed("heir", end)
    return links


def _heirs(members: DataFrame) -> DataFrame:
    return members.where(F.col("former").isNotNull()).groupBy("former").agg(F.min("profile").alias("heir"))


def with_standing_profiles(members: DataFrame, decisions: DataFrame | None = None) -> DataFrame:
    """Give each profile a record that is still there, and at most one record that has been decided on."""
    alone = F.lit(None).cast("long")
    if decisions is not None:
        decided = decisions.select(F.explode(F.array("left", "right")).alias("key"), F.lit(True).alias("_decided"))
        members = members.join(F.broadcast(decided.distinct()), "key", "left")
        first = F.min(F.when(F.col("_decided"), F.col("key"))).over(Window.partitionBy("profile"))
        alone = F.when(F.col("_decided") & (F.col("key") != first), F.col("key"))
    fellows = Window.partitionBy("profile", "_alone")
    standing = F.max(F.when(F.col("key") == F.col("profile"), F.col("key"))).over(fellows)
    elected = members.withColumn("_alone", alone).withColumn(
        "profile", F.coalesce(standing, F.min("key").over(fellows))
    )
    return elected.drop("_alone", "_decided")


def regroup(
    members: DataFrame,
    links: DataFrame,
    decisions: DataFrame | None,
    model: Model | None,
    memory: Memory,
    *,
    change: int,
) -> Regrouped:
    """Split each person into the parts that links, fresh scores and decisions hold together.

    Scores count only inside a person, so nothing but a must-link decision joins two.
    """
    members = keep(with_standing_profiles(members, decisions))
    pairs = keep(_pairs(members, links, model, memory))
    vertices = members.where(F.col("key") == F.col("profile"))
    grouping = group_vertices(
        vertices.select(F.col("key").alias("id"), F.lit(None).cast("long").alias("person")),
        pairs.select("left", "right", F.col("rank").alias("weight")),
        method="weighted-best-link",
        decisions=None if decisions is None else keep(between_profiles(decisions, members)),
    )
    parts = members.join(grouping.groups.select(F.col("id").alias("profile"), "leader"), "profile", "inner")
    evidence = grouping.evidence.withColumnRenamed("weight", "rank").join(pairs.drop("rank"), ["left", "right"], "left")
    # A seeded link needs no evidence: `seeded` says it.
    evidence = evidence.where(F.col("rank").isNull() | F.col("weight").isNotNull()).drop("rank")
    return Regrouped(keep(_named(parts.select("key", "profile", "leader", "was", "settled"), change)), evidence)


def _pairs(members: DataFrame, links: DataFrame, model: Model | None, memory: Memory) -> DataFrame:
    """left < right, weight (null for a seeded link alone), rank."""
    profiles = members.where(F.col("key") == F.col("profile"))
    accepted = memory.threshold_with(model) if model else 0.0
    # Records parted from their profile for a decision are identical to it, and stay with it unless the decision says.
    twins = profiles.join(_heirs(members), "former", "inner").select(
        F.col("heir").alias("left"), F.col("key").alias("right")
    )
    pairs = inherited(links, members).unionByName(twins.withColumn("weight", F.lit(accepted)))
    pairs = pairs.unionByName(seeded_links(members), allowMissingColumns=True)
    if model is not None:
        scored = matching.score(
            profiles.select("key", *model.settings.standard_columns), None, model, threshold=accepted
        )
        pairs = pairs.unionByName(scored.where(F.col("weight") >= accepted).select("left", "right", "weight"))
    pairs = pairs.where("left != right").groupBy(
        F.least("left", "right").alias("left"), F.greatest("left", "right").alias("right")
    )
    pairs = pairs.agg(F.max("weight").alias("weight"))
    origins = members.groupBy("profile").agg(
        F.min("person"), F.min(F.when(F.col("seeded").isNotNull(), F.struct("was", "seeded")))
    )
    for end in ("left", "right"):
        pairs = pairs.join(origins.toDF(end, f"{end}_person", f"{end}_seed"), end, "inner")
    rank = (
        F.when(F.col("weight").isNull(), SEEDED_LINK)
        .when(F.col("left_seed") == F.col("right_seed"), SEEDED_PAIR + F.col("weight"))
        .otherwise(F.col("weight"))
    )
    return pairs.where("left_person = right_person").select("left", "right", "weight", rank.alias("rank"))


def _named(parts: DataFrame, change: int) -> DataFrame:
    """Hand out ids. An id stays with the part that has its oldest record, and of two ids in a part the older survives.

    But records that were amended, or that went over to another person, take an id only if no others are left to.
    """
    part, amended = Window.partitionBy("leader"), ~F.col("settled")
    settled_in = F.when(F.col("settled"), F.col("was"))
    mixed = F.coalesce(F.min(settled_in).over(part) != F.max(settled_in).over(part), F.lit(False))
    owner = F.min_by("leader", F.struct(amended, "_mixed", "key")).over(Window.partitionBy("was"))
    claim = F.when(F.col("was").isNotNull() & (F.col("_owner") == F.col("leader")), F.struct(amended, "was"))
    person = F.coalesce(F.min(claim).over(part)["was"], ids.new_person(change, F.col("leader")))
    claimed = parts.withColumn("_mixed", mixed).withColumn("_owner", owner)
    return claimed.select("key", person.alias("person"), "profile")


def moves(held: DataFrame, places: DataFrame) -> DataFrame:
    """The moves that put held records (key, change, person, profile) in their places, where those differ."""
    before = held.select(
        "key", F.col("change").alias("version"), F.col("person").alias("was"), F.col("profile").alias("_p")
    )
    return before.join(places, "key", "inner").where("person != was OR profile != _p").drop("_p")
