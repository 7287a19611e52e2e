"""The routes of `bergy serve`, as a client sees them."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from paper_table import MANIFEST, number, sized, write_avro
from serving import (
    TABLES,
    UUID,
    T,
    add_snapshot,
    add_spec,
    change,
    column,
    definition,
    files,
    fill,
    identifier,
    members,
    schema,
    set_properties,
    set_ref,
    set_schema,
    sort_order,
    update,
)
from serving import server as server
from serving import start as start


def test_config_lists_what_is_served(server):
    config = server.ok("GET", "config")
    assert (config["defaults"], config["overrides"]) == ({}, {})
    assert len(config["endpoints"]) == 24
    assert len([endpoint for endpoint in config["endpoints"] if "view" in endpoint]) == 8
    for endpoint in config["endpoints"]:
        method, path = endpoint.split(" /v1/{prefix}/")
        body = {} if method == "POST" else None
        status, reply = server.send(
            method, path.format(namespace="none", table="t", view="v"), body
        )
        assert status < 500 and "Unsupported" not in str(reply), endpoint
    for name in ("local", server.warehouse, f"file://{server.warehouse}/local/"):
        assert server.ok("GET", f"config?warehouse={name}") == config
    server.refuses(404, "NoSuchWarehouseException", "GET", "config?warehouse=other")
    server.refuses(404, "not supported", "POST", f"{T}/plan", {})
    server.refuses(405, "not supported", "PUT", "namespaces", {})


def test_namespaces(server):
    inner = {"namespace": ["db", "in ner"], "properties": {"a": "1", "b": "2"}}
    path = "namespaces/db%1Fin%20ner"
    location = {"location": f"file://{server.warehouse}/local/db/in ner"}
    described = inner | {"properties": inner["properties"] | location}
    assert server.ok("POST", "namespaces", inner) == described
    server.refuses(409, "AlreadyExistsException", "POST", "namespaces", inner)
    assert server.ok("GET", "namespaces")["namespaces"] == [["db"]]
    assert server.ok("GET", "namespaces?parent=db")["namespaces"] == [["db", "in ner"]]
    assert server.ok("GET", "namespaces/db%1Fin+ner") == described
    assert server.ok("HEAD", path) is None
    edit = {"updates": {"c": "3"}, "removals": ["a", "z"]}
    result = {"updated": ["c"], "removed": ["a"], "missing": ["z"]}
    assert server.ok("POST", f"{path}/properties", edit) == result
    server.refuses(422, "both", "POST", f"{path}/properties", edit | {"removals": ["b", "c"]})
    assert server.ok("GET", path)["properties"] == {"b": "2", "c": "3"} | location
    server.refuses(409, "NamespaceNotEmptyException", "DELETE", "namespaces/db")
    server.refuses(404, "NoSuchNamespaceException", "DELETE", "namespaces/db.in+ner")
    server.ok("DELETE", path)
    assert server.send("HEAD", path) == (404, None)
    for request in [
        ("GET", path),
        ("DELETE", path),
        ("GET", "namespaces?parent=none"),
        ("GET", f"{path}/tables"),
        ("POST", f"{path}/properties", edit),
        ("POST", f"{path}/tables", definition()),
        ("POST", f"{path}/register", members(name="t", metadata_location="x")),
    ]:
        server.refuses(404, "NoSuchNamespaceException", *request)
    for levels in ([], [""], ["a.b"], [".."], ["a\x1fb"], ["a\0"], "a"):
        server.refuses(400, "BadRequestException", "POST", "namespaces", {"namespace": levels})


def test_pages_miss_nothing_when_names_come_and_go(server):
    def page(query):
        reply = server.ok("GET", f"{TABLES}?{query}")
        return "".join(each["name"] for each in reply["identifiers"]), reply["next-page-token"]

    for name in "dbéca":
        server.create(name)
    assert page("pageSize=2") == page("pageToken=") == ("abcdé", None)
    names, token = page("pageToken=&pageSize=2")
    assert names == "ab"
    server.ok("DELETE", f"{TABLES}/a")
    server.ok("DELETE", f"{TABLES}/b")
    assert page(f"pageToken={token}&pageSize=3") == ("cdé", None)
    server.refuses(400, "pageSize", "GET", f"{TABLES}?pageToken=&pageSize=0")
    server.refuses(400, "pageToken", "GET", f"{TABLES}?pageToken=zz")
    server.ok("POST", "namespaces", {"namespace": ["more"]})
    token = server.ok("GET", "namespaces?pageToken=&pageSize=1")["next-page-token"]
    assert server.ok("GET", f"namespaces?pageToken={token}")["namespaces"] == [["more"]]


def test_create_gives_out_ids_afresh(server):
    nested = column(0, "s", schema(column(50, "x")))
    created = server.create(
        schema=schema(nested, column(9, "id", required=True), identifier_field_ids=[9]),
        partition_spec={"fields": [members(source_id=50, name="b", transform="bucket[4]")]},
        write_order=sort_order(9, number=8),
        properties={"format-version": "3", "owner": "me"},
    )
    assert server.ok("GET", T) == created
    metadata = created["metadata"]
    assert json.loads(Path(created["metadata-location"][7:]).read_text()) == metadata
    columns = column(1, "s", schema(column(3, "x"))), column(2, "id", required=True)
    assert metadata["schemas"] == [schema(*columns, schema_id=0, identifier_field_ids=[2])]
    assert metadata["partition-specs"] == [add_spec((3, 1000, "b", "bucket[4]"))["spec"]]
    assert metadata["sort-orders"] == [sort_order(2)]
    assert metadata["format-version"] == 3
    assert metadata["properties"] == {"owner": "me", "write.parquet.compression-codec": "zstd"}
    assert metadata["location"] == f"file://{server.warehouse}/local/db/t"
    assert server.sql("INSERT INTO db.t VALUES (named_struct('x', 4), 5); SELECT id FROM db.t") == [
        "5"
    ]
    for stage in (False, True):
        server.refuses(
            409, "AlreadyExistsException", "POST", TABLES, definition(stage_create=stage)
        )
    for text, more in {
        "at least one column": {"schema": schema()},
        "used twice": {"schema": schema(column(1, "a"), column(1, "b"))},
        "needs format version 3": {"schema": schema(column(1, "a", "variant"))},
        "unknown type": {"schema": schema(column(1, "a", "text"))},
        "field 5 is not in": {"write_order": sort_order(5)},
        "does not apply": {"write_order": sort_order(1, transform="day")},
        "version 9": {"properties": {"format-version": "9"}},
        "not a format version": {"properties": {"format-version": "two"}},
    }.items():
        server.refuses(400, text, "POST", TABLES, definition("u", **more))
    assert server.sql("SHOW TABLES IN db") == ["db,t,false"]


def test_a_staged_table_exists_only_once_it_is_committed(server):
    before = files(server.warehouse)
    staged = server.create(stage_create=True)
    assert "metadata-location" not in staged
    assert files(server.warehouse) == before
    assert (server.warehouse / "local/db/t/metadata").is_dir()
    assert server.send("HEAD", T) == (404, None)
    updates = [
        *set_schema(*staged["metadata"]["schemas"][0]["fields"]),
        add_spec(),
        update("set-default-spec", spec_id=-1),
        update("add-sort-order", sort_order=members(order_id=0, fields=[])),
        update("set-default-sort-order", sort_order_id=-1),
    ]
    absent = [{"type": "assert-create"}]
    server.refuses(404, "NoSuchTableException", "POST", T, change(*updates))
    for count in (0, 1, 2, 4, 5):
        server.refuses(400, "must add", "POST", T, change(*updates[:count], requirements=absent))
    bad_uuid = update("assign-uuid", uuid="x")
    server.refuses(400, "not a UUID", "POST", T, change(bad_uuid, *updates, requirements=absent))
    commit = change(update("assign-uuid", uuid=UUID), *updates, requirements=absent)
    metadata = server.ok("POST", T, commit)["metadata"]
    assert (metadata["table-uuid"], metadata["format-version"]) == (UUID, 2)
    assert metadata["location"] == staged["metadata"]["location"]
    server.refuses(409, "CommitFailedException", "POST", T, commit)


def test_register_rename_report_and_drop(server):
    fill(server)
    location = server.ok("GET", T)["metadata-location"]
    register = members(name="t", metadata_location=location)
    server.refuses(409, "AlreadyExistsException", "POST", "namespaces/db/register", register)
    server.refuses(406, "drop it", "POST", "namespaces/db/register", register | {"overwrite": True})
    server.ok("POST", f"{T}/metrics", {"report-type": "scan-report"})
    server.refuses(400, "report-type", "POST", f"{T}/metrics", {})
    server.ok("DELETE", f"{T}?purgeRequested=False")
    rename = {"source": identifier("t"), "destination": identifier("u")}
    for request in [
        ("GET", T),
        ("DELETE", T),
        ("DELETE", f"{T}?purgeRequested=true"),
        ("POST", f"{T}/metrics", {"report-type": "scan-report"}),
        ("POST", "tables/rename", rename),
    ]:
        server.refuses(404, "NoSuchTableException", *request)
    data_file = next(server.warehouse.rglob("*.parquet"))
    for text, wrong in {"No such file": f"{location}x", "JSON": str(data_file)}.items():
        body = register | {"metadata-location": wrong}
        server.refuses(400, text, "POST", "namespaces/db/register", body)
    assert server.ok("POST", "namespaces/db/register", register)["metadata-location"] == location

    elsewhere = rename | {"destination": identifier("u", "none")}
    server.refuses(404, "NoSuchNamespaceException", "POST", "tables/rename", elsewhere)
    server.ok("POST", "tables/rename", rename)
    assert server.sql("SELECT sum(p) FROM db.u") == ["30"]
    kept = Path(server.create()["metadata-location"][7:])
    server.refuses(409, "AlreadyExistsException", "POST", "tables/rename", rename)
    server.refuses(400, "true or false", "DELETE", f"{TABLES}/u?purgeRequested=yes")
    server.ok("POST", f"{TABLES}/u", change(set_properties({"gc.enabled": "false"})))
    server.refuses(400, "gc.enabled", "DELETE", f"{TABLES}/u?purgeRequested=true")
    server.ok("POST", f"{TABLES}/u", change(update("remove-properties", removals=["gc.enabled"])))
    server.ok("DELETE", f"{TABLES}/u?purgeRequested=True")
    assert set(files(server.warehouse)) == {server.warehouse / "catalog.db", kept}


def test_a_damaged_table_is_not_taken_for_a_missing_one(server):
    server.sql("CREATE TABLE db.t (id INT)")
    next(server.warehouse.rglob("*.metadata.json")).unlink()
    server.refuses(500, "No such file", "GET", T)
    server.ok("HEAD", T)
    server.ok("DELETE", T)


def test_requirements_guard_a_commit(server):
    metadata = fill(server)
    head = metadata["current-snapshot-id"]
    for kind, right, wrong in [
        ("table-uuid", {"uuid": metadata["table-uuid"]}, UUID),
        ("ref-snapshot-id", {"snapshot-id": head, "ref": "main"}, None),
        ("last-assigned-field-id", {"last-assigned-field-id": 2}, 1),
        ("current-schema-id", {"current-schema-id": 0}, 1),
        ("last-assigned-partition-id", {"last-assigned-partition-id": 999}, 1000),
        ("default-spec-id", {"default-spec-id": 0}, 1),
        ("default-sort-order-id", {"default-sort-order-id": 0}, 1),
    ]:
        holds = {"type": f"assert-{kind}", **right}
        fails = holds | {next(iter(right)): wrong}
        assert server.ok("POST", T, change(requirements=[holds]))["metadata"] == metadata
        commit = change(set_properties({"a": "1"}), requirements=[holds, fails])
        server.refuses(409, "CommitFailedException", "POST", T, commit)
    server.refuses(400, "assert-luck", "POST", T, change(requirements=[{"type": "assert-luck"}]))
    server.refuses(400, "body names", "POST", T, change() | {"identifier": identifier("u")})
    assert server.metadata() == metadata
    server.commit(add_snapshot(metadata), set_ref(7))
    assert [s["snapshot-id"] for s in server.metadata(f"{T}?snapshots=refs")["snapshots"]] == [7]
    assert len(server.metadata(f"{T}?snapshots=all")["snapshots"]) == 2


def test_a_transaction_changes_all_its_tables_or_none(server):
    def both(second, *requirements):
        edit = set_properties({"a": "1"})
        first = change(edit) | {"identifier": identifier("t")}
        last = change(edit, requirements=requirements) | {"identifier": identifier(second)}
        return "POST", "transactions/commit", {"table-changes": [first, last]}

    server.create("t")
    server.create("u")
    before = files(server.warehouse)
    server.refuses(409, "UUID", *both("u", {"type": "assert-table-uuid", "uuid": UUID}))
    server.refuses(404, "NoSuchTableException", *both("v"))
    server.refuses(400, "twice", *both("t"))
    assert files(server.warehouse) == before
    server.ok(*both("u"))
    assert [server.metadata(f"{TABLES}/{name}")["properties"]["a"] for name in "tu"] == ["1", "1"]


def test_racing_commits_are_refused_only_if_their_requirements_fail(server, start):
    metadata = fill(server)
    servers = [server, start()]

    def race(commit):
        with ThreadPoolExecutor(8) as pool:
            replies = pool.map(lambda n: servers[n % 2].send("POST", T, commit(n)), range(40))
            return sorted(status for status, _ in replies)

    server.commit(set_properties({"commit.retry.num-retries": "0"}))
    assert race(lambda n: change(set_properties({str(n): "set"}))) == [200] * 40
    assert list(server.metadata()["properties"].values()).count("set") == 40
    head = metadata["current-snapshot-id"]
    no_tag = [members(type="assert-ref-snapshot-id", ref="x", snapshot_id=None)]
    assert race(lambda n: change(set_ref(head, "x"), requirements=no_tag)) == [200] + [409] * 39
    assert len(list(server.warehouse.rglob("*.metadata.json"))) == 44


@pytest.mark.parametrize("version", [1, 2, 3])
def test_no_mistake_leaves_a_table_that_will_not_open(server, version):
    fill(server, version)
    server.sql("ALTER TABLE db.t ADD PARTITION FIELD p; ALTER TABLE db.t ADD COLUMN n INT")
    metadata = server.metadata()
    head = metadata["current-snapshot-id"]
    old = column(1, "id"), column(2, "p")
    inside = f"{server.warehouse}/local/x"
    statistics = members(snapshot_id=head, statistics_path=inside, file_size_in_bytes=1)
    invalid = [
        ("teleport", update("teleport")),
        ("UUID cannot change", update("assign-uuid", uuid=UUID)),
        ("version 4", update("upgrade-format-version", format_version=4)),
        ("not a property", set_properties({"format-version": "4"})),
        ("name-mapping", set_properties({"schema.name-mapping.default": "{"})),
        ("compression-codec", set_properties({"write.metadata.compression-codec": "rar"})),
        ("encrypted", set_properties({"encryption.key-id": "k"})),
        ("no schema with id 9", update("set-current-schema", schema_id=9)),
        ("no schema with id -1", update("set-current-schema", schema_id=-1)),
        ("no partition spec", update("set-default-spec", spec_id=9)),
        ("no sort order", update("set-default-sort-order", sort_order_id=9)),
        ("current schema", update("remove-schemas", schema_ids=[1])),
        ("current partition spec", update("remove-partition-specs", spec_ids=[1])),
        ("cannot partition by field 2", *set_schema(old[0])),
        ("used twice", *set_schema(*old, column(2, "again"))),
        ("cannot have id", *set_schema(*old, column(2147483646, "reserved"))),
        ("cannot be string", *set_schema(column(1, "id", "string"), old[1])),
        ("cannot be int", *set_schema(column(1, "id", "int"), old[1])),
        ("default", *set_schema(*old, column(4, "d", initial_default="x"))),
        ("default", *set_schema(*old, column(4, "d", write_default="x"))),
        ("not in the schema", add_spec((9, 1001, "x", "identity"))),
        ("not a transform", add_spec((1, 1001, "x", "bucket[0]"))),
        ("cannot have id", add_spec((1, 5, "x", "identity"))),
        ("both have id 1000", add_spec((1, 1000, "id", "identity"))),
        ("not in the schema", update("add-sort-order", sort_order=sort_order(9))),
        ("no snapshot with id 9", set_ref(9)),
        ("must be a branch", set_ref(head, kind="tag")),
        ("cannot be empty", set_ref(head, "")),
        ("is a tag", set_ref(head, "x", "tag", min_snapshots_to_keep=1)),
        ("must be positive", set_ref(head, max_snapshot_age_ms=0)),
        ("file-footer-size", update("set-statistics", statistics=statistics)),
        ("already exists", add_snapshot(metadata, snapshot_id=head)),
        ("id -1", add_snapshot(metadata, snapshot_id=-1)),
        ("own ancestor", add_snapshot(metadata, parent_snapshot_id=7)),
        ("sequence-number", add_snapshot(metadata, sequence_number=2**63 - 1)),
        ("operation", add_snapshot(metadata, summary={"operation": "insert"})),
        ("clock", add_snapshot(metadata, timestamp_ms=time.time_ns() // 1000)),
        ("No such file", add_snapshot(metadata, manifest_list=inside)),
        ("added-rows", add_snapshot(metadata, first_row_id=2, added_rows=-1)),
        ("added-rows", add_snapshot(metadata, first_row_id=2, added_rows=None)),
        ("first-row-id", add_snapshot(metadata, first_row_id=2**63 - 1, added_rows=2)),
    ]
    stale = [
        ("that of main", update("remove-snapshots", snapshot_ids=[head])),
        ("needs schema 0", update("remove-schemas", schema_ids=[0])),
        ("needs partition spec 0", update("remove-partition-specs", spec_ids=[0])),
        ("needs schema 9", add_snapshot(metadata, schema_id=9)),
    ]
    if version == 1:
        invalid += [
            ("no sequence numbers", add_snapshot(metadata, sequence_number=1)),
            (
                "no sequence numbers",
                add_snapshot(metadata, sequence_number=1),
                update("upgrade-format-version", format_version=2),
            ),
            ("count up", add_spec((1, 1001, "id", "identity"))),
        ]
    else:
        invalid.append(("cannot lower", update("upgrade-format-version", format_version=1)))
        stale.append(("is taken", add_snapshot(metadata, sequence_number=1)))
    if version == 3:
        stale += [
            ("row ids", add_snapshot(metadata, first_row_id=1)),
            ("no row ids", add_snapshot(metadata, first_row_id=None)),
        ]
    before = files(server.warehouse)
    for status, cases in ((400, invalid), (409, stale)):
        for text, *updates in cases:
            server.refuses(status, text, "POST", T, change(*updates))
    assert files(server.warehouse) == before
    server.commit(add_snapshot(metadata), set_ref(7))
    assert server.sql("SELECT sum(p) FROM db.t") == ["30"]


def test_defaults_are_spelt_as_java_needs_them(server):
    def create(kind, value):
        columns = schema(column(1, "c", kind, initial_default=value))
        more = {"stage_create": True, "properties": {"format-version": "3"}}
        return "POST", TABLES, definition(schema=columns, **more)

    for kind, right, *wrongs in [
        ("int", 1, "1", 2**31),
        ("double", 1.0, 1, "1.0"),
        ("string", "1", 1),
        ("decimal(9,2)", "1.50", "1.5", 1.25),
        ("decimal(9,0)", "1", "1.0"),
        ("uuid", UUID, UUID.replace("-", "")),
        ("binary", "0A0B", "0A-0B"),
        ("timestamp", "2024-01-02T03:04:05", "2024-01-02", "2024-01-02T03:04:05-01:00"),
        ("timestamptz", "2024-01-02T03:04:05+00:00", "2024-01-02T03:04:05"),
        ("variant", None, "x"),
        (schema(column(2, "x")), None, {}),
    ]:
        server.ok(*create(kind, right))
        for wrong in wrongs:
            server.refuses(400, "default", *create(kind, wrong))


def test_a_snapshot_must_count_the_row_ids_that_it_gives_out(server):
    made = fill(server, 3)["snapshots"][0]
    server.ok("DELETE", T)
    server.create(properties={"format-version": "3"})
    short = update("add-snapshot", snapshot=made | {"added-rows": 1})
    server.refuses(400, "more row ids", "POST", T, change(short))
    assert server.commit(update("add-snapshot", snapshot=made))["next-row-id"] == 2


def test_a_snapshot_cannot_have_two_vectors_for_one_file(server):
    fill(server, 3)
    server.commit(set_properties({"write.delete.mode": "merge-on-read"}))
    server.sql("DELETE FROM db.t WHERE id = 1")
    (manifest,) = server.sql("SELECT path FROM db.t.manifests WHERE content = 1")
    listing = server.warehouse / "local/db/t/metadata/twice.avro"
    listed = sized(manifest) + b"".join(map(number, (1, 0, 1, 3, 3, 7, 1, 0, 0)))
    write_avro(listing, MANIFEST, [listed, listed])
    last = server.metadata()["snapshots"][-1]
    twice = last | {"snapshot-id": 7, "sequence-number": 3, "manifest-list": str(listing)}
    twice |= {"parent-snapshot-id": last["snapshot-id"], "summary": {"operation": "delete"}}
    adding = change(update("add-snapshot", snapshot=twice))
    server.refuses(400, "two deletion vectors", "POST", T, adding)


def test_a_snapshot_cannot_use_a_spec_id_that_another_commit_took(server):
    fill(server)
    server.sql("ALTER TABLE db.t ADD PARTITION FIELD p; INSERT INTO db.t VALUES (3, 30)")
    late = change(add_spec((1, 1001, "id", "identity"), number=1), add_snapshot(server.metadata()))
    server.refuses(409, "needs partition spec 1", "POST", T, late)


def test_the_ids_that_a_client_chooses(server):
    def current(metadata):
        return [metadata[f"{key}-id"] for key in ("current-schema", "default-spec", "last-column")]

    old = column(1, "id"), column(2, "p")
    fill(server)
    metadata = server.commit(
        *set_schema(*old, column(8, "a"), number=5),
        add_spec((8, 1003, "a", "identity"), number=6),
        update("set-default-spec", spec_id=6),
        update("add-sort-order", sort_order=sort_order(8, number=7)),
        update("set-default-sort-order", sort_order_id=7),
    )
    assert current(metadata) == [5, 6, 8]
    assert (metadata["default-sort-order-id"], metadata["last-partition-id"]) == (7, 1003)
    # An id that is taken, with a last column id that is too low, and then one that is too high.
    add, use = set_schema(*old, column(8, "a"), column(9, "b"), number=5)
    assert current(server.commit(add | {"last-column-id": 1}, use)) == [6, 6, 9]
    assert current(server.commit(*set_schema(*old, column(8, "c"), number=2**31 - 1))) == [7, 6, 9]
    rows = server.sql("INSERT INTO db.t VALUES (3, 30, 4); SELECT * FROM db.t ORDER BY id")
    assert rows == ["1,10,", "2,20,", "3,30,4"]


def test_updates_as_other_engines_send_them(server):
    metadata = fill(server)
    first = metadata["current-snapshot-id"]
    # Java will not open a table whose log goes back in time, as this writer's clock would make it.
    log = server.commit(add_snapshot(metadata, timestamp_ms=5), set_ref(7))["snapshot-log"]
    assert log[1] == members(timestamp_ms=log[0]["timestamp-ms"], snapshot_id=7)
    server.commit(set_ref(first, "old", "tag"))
    expired = server.commit(
        update("remove-snapshots", snapshot_ids=[first]),
        update("remove-snapshot-ref", ref_name="old"),
    )
    assert (list(expired["refs"]), len(expired["snapshots"])) == (["main"], 1)
    server.commit(
        update("remove-snapshot-ref", ref_name="main"), *set_schema(column(1, "id", "string"))
    )
    assert server.sql("INSERT INTO db.t VALUES ('replaced'); SELECT * FROM db.t") == ["replaced"]
