"""Generated statements give Spark's answers."""

from generator.on_spark import Spark
from generator.search import Search, seeds

# By seed, each with its cause.
KNOWN = {
    1120: "Bergy refuses an aggregate of no column in a row before NOT IN (subquery)",
}


def test_generated_statements(request):
    spark = Spark(lambda: request.getfixturevalue("spark").session)
    chosen = seeds(150)
    counts = Search(lambda tables, _, texts: spark.answers(tables, texts)).check(chosen, KNOWN)
    assert counts["same"] >= len(chosen) // 2, "too few statements give rows"
