"""The catalogs' contract and the SQL scripts, through the REST client."""

from java_rest import java_serving
from served import bergy_serving
from suites import run_contract, run_scripts


def test_javas_server(tmp_path):
    with java_serving(tmp_path) as server:
        run_scripts({"uri": server.url})
        run_contract({"uri": server.url})


def test_our_own_server(tmp_path):
    with bergy_serving(tmp_path / "warehouse", tmp_path / "log", "secret") as url:
        run_scripts({"uri": url, "token": "secret"})
        run_contract({"uri": url, "token": "secret"})
