"""Uses the server at $SPARK_REMOTE through Ibis, and prints what it finds."""

from datetime import date, datetime
from decimal import Decimal

import ibis
import pandas as pd
from ibis import _

con = ibis.pyspark.connect()
con.create_database("zoo")
con.raw_sql("USE zoo")

rows = pd.DataFrame(
    {
        "id": [1, 2, 3, 4],
        "kind": ["cat", "dog", "cat", None],
        "weight": [4.5, 30.0, 3.25, 1.0],
        "born": [date(2020, 1, 31), date(2019, 6, 1), date(2024, 2, 29), date(2021, 12, 25)],
        "fed": [datetime(2026, 3, day, 8, 30, 15) for day in (1, 2, 3, 4)],
        "price": [Decimal(text) for text in ("1.50", "20.00", "3.25", "0.10")],
        "tags": [["a", "b"], [], ["b"], ["c", "a", "c"]],
    }
)
pets = con.create_table("pets", ibis.memtable(rows), format="iceberg")
con.insert("pets", pets.filter(_.id == 1).mutate(id=_.id + 4))
con.create_table("empty", schema={"a": "!int32", "b": "map<string, float64>"}, format="iceberg")
con.rename_table("empty", "spare")
kinds = ibis.memtable({"kind": ["cat", "dog", "eel"], "legs": [4, 4, 0]})
print(con.current_database, con.list_databases(like="zoo"), con.list_tables(like="^(pets|spare)$"))
print(con.table("spare").schema(), con.table("pets", database="zoo").schema())
print(con.table("pets", database=(con.current_catalog, "zoo")).count().execute())
heavy = con.create_view("heavy", pets.filter(_.weight > 4))
by_kind = ibis.window(group_by="kind", order_by="id")

QUERIES = [
    pets,
    heavy.select("id", "kind"),
    pets.group_by("kind").agg(
        n=_.count(),
        mean=_.weight.mean(),
        middle=_.weight.median(),
        cost=_.price.sum(),
        some=_.id.nunique(where=_.id > 1),
        heaviest=_.id.argmin(_.born.epoch_seconds() + _.id),
        ids=_.id.collect().sort(),
    ),
    pets.left_join(kinds, "kind").select("id", "legs"),
    kinds.anti_join(pets, "kind"),
    pets.select("id", run=_.weight.sum().over(by_kind), before=_.id.lag().over(by_kind)),
    pets.select("id", place=ibis.row_number().over(by_kind), share=_.weight / _.weight.max()),
    pets.select(
        "id",
        loud=_.kind.upper() + "!",
        part=_.kind[1:],
        vowel=_.kind.re_extract("[aeiou]", 0),
        filled=_.kind.fill_null("?").lpad(4, "."),
        size=ibis.cases((_.weight > 10, "big"), else_="small"),
        known=_.kind.isin(kinds.kind),
    ),
    pets.select(
        "id",
        month=_.born.truncate("M"),
        later=_.born + ibis.interval(months=1),
        weekday=_.born.day_of_week.full_name(),
        text=_.fed.strftime("%Y/%m/%d %H"),
        day=_.fed.date(),
    ),
    pets.select(
        "id", n=_.tags.length(), loud=_.tags.map(lambda tag: tag.upper()), once=_.tags.unique()
    ),
    pets.select("id", tag=_.tags.unnest()),
    pets.select("id", pair=ibis.struct({"k": _.kind, "w": _.weight})).unpack("pair"),
    pets.select("kind").union(kinds.select("kind"), distinct=True),
    pets.kind.value_counts(),
    pets.drop_null().pivot_wider(
        id_cols="id", names_from="kind", names=["cat", "dog"], values_from="weight"
    ),
    pets.order_by(_.weight.desc(), "id").limit(2, offset=1).select("id"),
    con.sql("SELECT id, weight * 2 AS twice FROM pets").filter(_.twice > 7).cache(),
]
for query in QUERIES:
    print(query.schema(), *sorted(map(str, query.to_pyarrow().to_pylist())), sep="\n")

con.create_table("spare", kinds, overwrite=True, format="iceberg")
print(con.table("spare").legs.sum().execute())
con.drop_view("heavy")
con.drop_table("spare")
print(con.list_tables(like="^(pets|spare|heavy)$"))
