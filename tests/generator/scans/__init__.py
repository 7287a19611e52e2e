"""A second family of seeds, for what lets a scan read less: pruning, the page index and the cache.

Its tables (tables.py) have thousands of rows in small pages, with times around a change of clocks
(values.py). A seed gives a selective query and maybe a change (statements.py), which session.py
runs several times over.
"""
