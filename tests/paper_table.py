"""Tables that are only metadata, so that they can be huge, or hold what no writer would write.

Each has the columns id bigint, note string and region string, and is partitioned by region.
"""

import json
import struct
from dataclasses import dataclass, field

SNAPSHOT = 2**62 + 1  # which a double cannot hold
POSITION_DELETES, EQUALITY_DELETES = 1, 2
COLUMNS = {"id": (1, "long"), "note": (2, "string"), "region": (3, "string")}


@dataclass
class File:
    name: str  # in which a lone surrogate stands for a byte that is not UTF-8
    region: str = "north"
    rows: int = 100
    size: int = 1000
    bounds: dict = field(default_factory=dict)  # by column, the lower and the upper
    content: int = 0


def number(value):
    value = (value << 1) ^ (value >> 63)
    encoded = bytearray()
    while value > 127:
        encoded.append(value & 127 | 128)
        value >>= 7
    return bytes(encoded) + bytes([value])


def sized(value):
    data = value if isinstance(value, bytes) else value.encode(errors="surrogateescape")
    return number(len(data)) + data


def block(items):
    return (number(len(items)) + b"".join(items) if items else b"") + b"\0"


def record(name, *fields):
    listed = [{"field-id": id, "name": each, "type": kind} for id, each, kind in fields]
    return {"type": "record", "name": name, "fields": listed}


def bounds_type(key):
    items = record(f"k{key}", (key, "key", "int"), (key + 1, "value", "bytes"))
    return {"type": "array", "logicalType": "map", "items": items}


DATA_FILE = record(
    "r2",
    (134, "content", "int"),
    (100, "file_path", "string"),
    (101, "file_format", "string"),
    (102, "partition", record("r102", (1000, "region", "string"))),
    (103, "record_count", "long"),
    (104, "file_size_in_bytes", "long"),
    (125, "lower_bounds", bounds_type(126)),
    (128, "upper_bounds", bounds_type(129)),
    (135, "equality_ids", {"type": "array", "element-id": 136, "items": "int"}),
)
ENTRY = record("manifest_entry", (0, "status", "int"), (2, "data_file", DATA_FILE))
MANIFEST = record(
    "manifest_file",
    (500, "manifest_path", "string"),
    (501, "manifest_length", "long"),
    (502, "partition_spec_id", "int"),
    (517, "content", "int"),
    (515, "sequence_number", "long"),
    (516, "min_sequence_number", "long"),
    (503, "added_snapshot_id", "long"),
    (504, "added_files_count", "int"),
    (505, "existing_files_count", "int"),
    (506, "deleted_files_count", "int"),
)


def write_avro(path, schema, records):
    sync = bytes(16)
    header = b"Obj\1" + block([sized("avro.schema") + sized(json.dumps(schema))]) + sync
    return path.write_bytes(header + number(len(records)) + sized(b"".join(records)) + sync)


def entry(folder, file):
    def bounds(end):
        values = [(COLUMNS[name][0], ends[end]) for name, ends in file.bounds.items()]
        return block(
            [number(id) + sized(struct.pack("<q", v) if id == 1 else v) for id, v in values]
        )

    return b"".join(
        [
            number(1) + number(file.content),
            sized(f"{folder}/data/{file.name}") + sized("PARQUET") + sized(file.region),
            number(file.rows) + number(file.size) + bounds(0) + bounds(1),
            block([number(1)] if file.content == EQUALITY_DELETES else []),
        ]
    )


def write_table(folder, manifests, comment=None, snapshot=None, spare=0, **more):
    """Each manifest is a list of files, and has the next sequence number. Gives the folder.

    `comment` is that of each column. `snapshot` and `more` add to the snapshot and the metadata,
    and `spare` adds that many columns.
    """
    (folder / "metadata").mkdir(parents=True)
    listed = []
    for sequence, files in enumerate(manifests, 1):
        path = folder / f"metadata/m{sequence}.avro"
        size = write_avro(path, ENTRY, [entry(folder, file) for file in files])
        numbers = size, 0, min(files[0].content, 1), sequence, sequence, SNAPSHOT, len(files), 0, 0
        listed.insert(0, sized(str(path)) + b"".join(map(number, numbers)))
    write_avro(folder / "metadata/list.avro", MANIFEST, listed)
    columns = [
        {"id": id, "name": name, "type": kind, "required": False, "doc": comment or ""}
        for name, (id, kind) in COLUMNS.items()
    ]
    columns += [columns[0] | {"id": 4 + i, "name": f"spare{i}"} for i in range(spare)]
    by_region = {"source-id": 3, "field-id": 1000, "name": "region", "transform": "identity"}
    current = {
        "snapshot-id": SNAPSHOT,
        "sequence-number": len(manifests),
        "timestamp-ms": 1_700_000_000_000,
        "manifest-list": str(folder / "metadata/list.avro"),
        "summary": {"operation": "append"},
    }
    metadata = {
        "format-version": 2,
        "table-uuid": "00000000-0000-4000-8000-000000000000",
        "location": str(folder),
        "last-sequence-number": len(manifests),
        "last-updated-ms": 1_700_000_000_000,
        "last-column-id": len(columns),
        "schemas": [{"type": "struct", "schema-id": 0, "fields": columns}],
        "current-schema-id": 0,
        "partition-specs": [{"spec-id": 0, "fields": [by_region]}],
        "default-spec-id": 0,
        "last-partition-id": 1000,
        "sort-orders": [{"order-id": 0, "fields": []}],
        "default-sort-order-id": 0,
        "current-snapshot-id": SNAPSHOT,
        "snapshots": [current | (snapshot or {})],
    }
    (folder / "metadata/v1.metadata.json").write_text(json.dumps(metadata | more))
    return folder


def write_hostile_table(folder, text):
    """A table with `text` in every place that takes any."""
    files = [File(f"{n}{text}", f"{n}{text}", bounds={"note": (text, text + "z")}) for n in "ab"]
    refs = {
        "main": {"snapshot-id": SNAPSHOT, "type": "branch"},
        text: {"snapshot-id": SNAPSHOT, "type": "tag"},
    }
    summary = {"summary": {"operation": text, text: text}}
    write_table(folder, [files], text, summary, refs=refs, properties={text: text})
    path = folder / "metadata/v1.metadata.json"
    path.write_text(path.read_text().replace('"note"', json.dumps(text)))
    return folder
