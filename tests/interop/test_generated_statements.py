"""Generated statements give Spark's answers."""

from generator.on_spark import Spark
from generator.search import Search, seeds

# By seed, each with its cause.
KNOWN = {
    1120: "Bergy refuses max(2) in the row before NOT IN (subquery), as it names no column",
    2519: "The same, for sum(NULL)",
}


def test_generated_statements(request):
    spark = Spark(lambda: request.getfixturevalue("spark").session)
    chosen = seeds(150)
    counts = Search(lambda tables, _, texts: spark.answers(tables, texts)).check(chosen, KNOWN)
    assert counts["same"] >= len(chosen) // 2, "too few statements give rows"
