"""Rows and the types of their columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NoReturn, Self

from bergy._sql import quoted
from bergy.spark._unsupported import refuse_import


class Row(tuple[Any, ...]):
    """A tuple whose values also have names."""

    __fields__: Sequence[str] = ()

    def __new__(cls, *values: Any, **named: Any) -> Self:
        if values and named:
            raise TypeError("a Row takes values with names or without, but not both")
        row = super().__new__(cls, values or named.values())
        row.__fields__ = list(named)
        return row

    def __call__(self, *values: Any) -> "Row":
        """A Row of names makes rows that have them."""
        row = Row(*values)
        row.__fields__ = list(self)
        return row

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        def plain(value: Any) -> Any:
            if isinstance(value, Row):
                return value.asDict(recursive=True)
            if isinstance(value, dict):
                return {key: plain(item) for key, item in value.items()}
            return [plain(item) for item in value] if isinstance(value, list) else value

        return dict(zip(self.__fields__, map(plain, self) if recursive else self, strict=True))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str) and key not in self.__fields__:
            raise KeyError(key)
        return super().__getitem__(self.__fields__.index(key) if isinstance(key, str) else key)

    def __getattr__(self, name: str) -> Any:
        if name not in self.__fields__:
            raise AttributeError(name)
        return self[name]

    def __contains__(self, item: object) -> bool:
        return item in self.__fields__ if self.__fields__ else super().__contains__(item)

    def __reduce__(self) -> tuple[Any, ...]:
        return Row, tuple(self), {"__fields__": self.__fields__}

    def __repr__(self) -> str:
        if not self.__fields__:
            return f"<Row({', '.join(map(repr, self))})>"
        pairs = zip(self.__fields__, self, strict=True)
        return f"Row({', '.join(f'{name}={value!r}' for name, value in pairs)})"


@dataclass
class DataType:
    _name: ClassVar[str]

    def simpleString(self) -> str:
        return self._name

    def _sql(self) -> str:
        return self.simpleString()


class NullType(DataType):
    _name = "void"


class BooleanType(DataType):
    _name = "boolean"


class ByteType(DataType):
    _name = "tinyint"


class ShortType(DataType):
    _name = "smallint"


class IntegerType(DataType):
    _name = "int"


class LongType(DataType):
    _name = "bigint"


class FloatType(DataType):
    _name = "float"


class DoubleType(DataType):
    _name = "double"


class StringType(DataType):
    _name = "string"


class BinaryType(DataType):
    _name = "binary"


class DateType(DataType):
    _name = "date"


class TimestampType(DataType):
    _name = "timestamp"


class TimestampNTZType(DataType):
    _name = "timestamp_ntz"


@dataclass
class DecimalType(DataType):
    precision: int = 10
    scale: int = 0

    def simpleString(self) -> str:
        return f"decimal({self.precision},{self.scale})"


@dataclass
class ArrayType(DataType):
    elementType: DataType
    containsNull: bool = True

    def simpleString(self) -> str:
        return f"array<{self.elementType.simpleString()}>"

    def _sql(self) -> str:
        return f"array<{self.elementType._sql()}>"


@dataclass
class MapType(DataType):
    keyType: DataType
    valueType: DataType
    valueContainsNull: bool = True

    def simpleString(self) -> str:
        return f"map<{self.keyType.simpleString()},{self.valueType.simpleString()}>"

    def _sql(self) -> str:
        return f"map<{self.keyType._sql()}, {self.valueType._sql()}>"


@dataclass
class StructField:
    name: str
    dataType: DataType
    nullable: bool = True


@dataclass
class StructType(DataType):
    fields: list[StructField] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [each.name for each in self]

    def add(self, name: str, data_type: DataType, nullable: bool = True) -> Self:
        self.fields.append(StructField(name, data_type, nullable))
        return self

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, key: int | str) -> StructField:
        return self.fields[self.names.index(key) if isinstance(key, str) else key]

    def simpleString(self) -> str:
        return f"struct<{','.join(f'{f.name}:{f.dataType.simpleString()}' for f in self)}>"

    def _sql(self) -> str:
        return f"struct<{', '.join(f'{quoted(f.name)} {f.dataType._sql()}' for f in self)}>"


def __getattr__(name: str) -> NoReturn:
    refuse_import("types", name)
