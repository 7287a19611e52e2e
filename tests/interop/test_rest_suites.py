"""The catalogs' contract and the SQL scripts, through the REST client."""

from java_rest import java_serving
from served import bergy_serving
from suites import run_contract, run_scripts

# These expect what a server decides for itself: that a missing namespace is made, that a new table
# gets no further properties, and that it may lie anywhere.
NOT_FOR_SERVERS = ["create_table", "names", "views"]


def test_javas_server(tmp_path):
    with java_serving(tmp_path) as server:
        # It refuses to promote a date that the table is partitioned by, though the spec allows it.
        run_scripts({"uri": server.url}, but=[*NOT_FOR_SERVERS, "promoted_dates"])
        run_contract({"uri": server.url})


def test_our_own_server(tmp_path):
    with bergy_serving(tmp_path / "warehouse", tmp_path / "log", "secret") as url:
        # It refuses files outside its warehouse, which is where those are imported from.
        run_scripts({"uri": url, "token": "secret"}, but=[*NOT_FOR_SERVERS, "imports"])
        run_contract({"uri": url, "token": "secret"})
