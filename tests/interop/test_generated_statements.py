"""Generated statements give Spark's answers."""

from generator.on_spark import Spark
from generator.search import Search, seeds

NO_COLUMN = "Bergy refuses an aggregate of no column, such as count(*), in a row before NOT IN"
EARLY_LIMIT = "Spark applies a subquery's LIMIT before a correlated equality that needs a cast"
LOST_ORDER = "Spark drops a subquery's ORDER BY where its correlation uses only outer columns"

# By seed, each with its cause.
KNOWN = {
    1120: NO_COLUMN,
    2519: NO_COLUMN,
    4175: NO_COLUMN,
    4221: EARLY_LIMIT,
    5733: NO_COLUMN,
    7539: EARLY_LIMIT,
    11276: EARLY_LIMIT,
    11536: NO_COLUMN,
    13288: LOST_ORDER,
    15592: EARLY_LIMIT,
    16265: EARLY_LIMIT,
    16279: NO_COLUMN,
    18517: LOST_ORDER,
}


def test_generated_statements(request):
    spark = Spark(lambda: request.getfixturevalue("spark").session)
    chosen = seeds(150)
    counts = Search(lambda tables, _, texts: spark.answers(tables, texts)).check(chosen, KNOWN)
    assert counts["same"] >= len(chosen) // 2, "too few statements give rows"
