"""Seeded statements that have one right answer, and the search for those that Bergy gets wrong.

A seed gives the tables (tables.py) and one statement over them (queries.py and changes.py, from
scalars.py and windows.py), as a tree (tree.py). search.py runs it on Bergy (on_bergy.py) and on a
reference: Spark (on_spark.py), or Bergy with its optimiser off. shrink.py makes a difference small.
scans/ is a second family of seeds, with large tables.
"""
