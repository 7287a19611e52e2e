"""Prints the definitions of Spark Connect's messages, as a set that protoc reads."""

import importlib
import sys
from typing import Any


def add(file: Any, found: dict[str, bytes]) -> None:
    for imported in file.dependencies:
        add(imported, found)
    found[file.name] = file.serialized_pb


def main() -> None:
    found: dict[str, bytes] = {}
    add(importlib.import_module("pyspark.sql.connect.proto.base_pb2").DESCRIPTOR, found)
    files = importlib.import_module("google.protobuf.descriptor_pb2").FileDescriptorSet()
    for definition in found.values():
        files.file.add().ParseFromString(definition)
    sys.stdout.buffer.write(files.SerializeToString())


if __name__ == "__main__":
    main()
