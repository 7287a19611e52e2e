"""The include graph: each folder of src/ is a layer, and uses only those before it."""

import re
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "src"
CORE = ["util", "format", "io", "catalog", "scan", "commit", "write", "embed"]
ENGINE = ["dialect", "engine", "maintain", "ingest", "sql", "tools", "api"]
LAYERS = [*CORE, *ENGINE, "server", "cli", "python"]

# The names that each file includes, by the name that others would include it by.
INCLUDES = {
    path.relative_to(SOURCE).as_posix(): re.findall(
        r'^\s*#\s*include\s*[<"](.+?)[>"]', path.read_text(encoding="utf-8"), re.MULTILINE
    )
    for path in SOURCE.rglob("*")
    if path.suffix in (".h", ".cc")
}


def layer(name):
    return name.split("/")[0]


def reached(name):
    """All that a file includes, through our own headers too."""
    found, pending = set(), [name]
    while pending:
        new = set(INCLUDES.get(pending.pop(), [])) - found
        found |= new
        pending += new
    return found


def layers_that_reach(pattern):
    return {
        layer(name) for name in INCLUDES if any(re.match(pattern, each) for each in reached(name))
    }


def test_every_folder_is_a_layer():
    assert {path.name for path in SOURCE.iterdir()} == set(LAYERS)


def test_our_headers_are_included_by_their_path_from_the_root():
    quoted = {
        (name, included)
        for name in INCLUDES
        for included in re.findall(r'#\s*include\s*"(.+?)"', (SOURCE / name).read_text("utf-8"))
    }
    assert quoted
    assert [pair for pair in quoted if pair[1] not in INCLUDES] == []


def test_a_layer_includes_only_itself_and_those_before_it():
    upward = [
        (name, included)
        for name, includes in INCLUDES.items()
        for included in includes
        if included in INCLUDES and LAYERS.index(layer(included)) > LAYERS.index(layer(name))
    ]
    assert upward == []


def test_only_the_engine_sees_duckdb():
    # The headers of its Parquet reader are in no folder.
    assert layers_that_reach(r"duckdb|[^/]+\.hpp$") == {"engine"}


def test_one_file_sees_the_http_library():
    assert [name for name in INCLUDES if "httplib.h" in reached(name)] == ["server/listener.cc"]


def test_arrow_starts_with_the_writer_but_for_its_file_systems():
    assert min(layers_that_reach(r"(arrow|parquet)/") - {"io"}, key=LAYERS.index) == "write"
    assert layers_that_reach(r"arrow/filesystem/") == {"io"}
