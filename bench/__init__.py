"""Times Bergy beside Spark, DuckDB and PyIceberg. docs/performance.md has the method."""
