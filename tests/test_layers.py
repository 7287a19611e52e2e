"""The include graph: each layer of src/ uses only those before it."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "src"
# The folders of each layer. A file belongs to the longest of these that it is in.
LAYERS = [
    "base",
    "iceberg/spec iceberg/codec iceberg/evolve",
    "iceberg/io",
    "iceberg/catalog",
    "iceberg/scan",
    "iceberg/commit",
    "iceberg/write",
    "iceberg/embed",
    "spark/types",
    "spark/functions",
    "spark/plan",
    "spark/parser",
    "spark/analyzer",
    "duck",
    "upkeep",
    "ingest",
    "exec",
    "frontends/api",
    "frontends/rest",
    "frontends/connect",
    "frontends/cli",
    "frontends/python",
]
RANKS = {folder: rank for rank, folders in enumerate(LAYERS) for folder in folders.split()}

# The names that each file includes, by the name that others would include it by.
INCLUDES = {
    path.relative_to(SOURCE).as_posix(): re.findall(
        r'^\s*#\s*include\s*[<"](.+?)[>"]', path.read_text(encoding="utf-8"), re.MULTILINE
    )
    for path in SOURCE.rglob("*")
    if path.suffix in (".h", ".cc")
}


def layer(name):
    return max((folder for folder in RANKS if name.startswith(folder + "/")), key=len)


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
    assert {layer(name) for name in INCLUDES} == set(RANKS)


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
        if included in INCLUDES and RANKS[layer(included)] > RANKS[layer(name)]
    ]
    assert upward == []


def test_headers_form_no_cycle():
    assert set(TopologicalSorter(INCLUDES).static_order()) >= set(INCLUDES)


def test_the_modules_of_the_core_and_of_ingest_form_no_cycle():
    """A module is a header with the source of the same name."""
    allowed = {
        ("iceberg/spec/type", "iceberg/spec/literal"),
        ("iceberg/spec/properties", "iceberg/spec/name_mapping"),  # it validates that property
    }
    graph = TopologicalSorter()
    for name, includes in INCLUDES.items():
        for included in includes:
            edge = (name.rpartition(".")[0], included.removesuffix(".h"))
            is_checked = name.startswith(("base/", "iceberg/", "ingest/")) and edge not in allowed
            if is_checked and edge[0] != edge[1]:
                graph.add(*edge)
    assert "base/error" in list(graph.static_order())


def test_only_one_layer_sees_duckdb():
    # The headers of its Parquet reader are in no folder.
    assert layers_that_reach(r"duckdb|(?!pugixml)[^/]+\.hpp$") == {"duck"}


def test_one_file_sees_the_http_library():
    assert [name for name in INCLUDES if "httplib.h" in reached(name)] == [
        "frontends/rest/listener.cc"
    ]


def test_one_file_sees_grpc():
    assert [name for name in INCLUDES if "grpcpp/server.h" in reached(name)] == [
        "frontends/connect/transport/listener.cc"
    ]


def test_arrow_starts_with_the_writer_but_for_its_file_systems():
    assert (
        min(layers_that_reach(r"(arrow|parquet)/") - {"iceberg/io"}, key=RANKS.get)
        == "iceberg/write"
    )
    assert layers_that_reach(r"arrow/filesystem/") == {"iceberg/io"}
