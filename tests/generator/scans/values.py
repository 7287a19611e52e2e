"""The columns, each with a scale of values that are numbered in order from 0."""

from dataclasses import dataclass

from generator.dice import lines

STEPS = 400  # on each scale


@dataclass(frozen=True)
class Moment:
    zone: str
    clock: str  # what the clocks would have shown, had they not changed
    offset: str


MOMENTS = [
    Moment(*line.split(" | "))
    for line in lines("""
    America/Sao_Paulo | 2018-02-18 00:00:00 | -02:00
    America/Sao_Paulo | 2017-10-15 00:00:00 | -03:00
    America/Sao_Paulo | 1914-01-01 00:00:00 | -03:06:28
    Australia/Lord_Howe | 2024-04-07 02:00:00 | +11:00
    Australia/Lord_Howe | 2023-10-01 02:00:00 | +10:30
    Pacific/Apia | 2011-12-30 00:00:00 | -10:00
    Pacific/Chatham | 2024-09-29 02:45:00 | +12:45
    America/St_Johns | 2009-11-01 00:01:00 | -02:30
    America/St_Johns | 2010-03-14 00:01:00 | -03:30
    America/Juneau | 1867-10-19 15:33:32 | +15:02:19
    UTC | 1970-01-01 00:00:00 | +00:00
    +05:45 | 2024-03-01 00:00:00 | +05:45""")
]
# The minutes from one time to the next, and the partitions that then hold several each.
PACES = {1: "hours", 15: "days", 180: "months", 2880: "years"}


@dataclass(frozen=True)
class Column:
    type: str
    scale: str  # with {v} for the number
    oddities: tuple = ()  # values off the scale


def column(type, scale, oddities=""):
    return Column(type, scale, tuple(lines(oddities)))


REALS = "-0.0D ; 0.0D ; double('NaN') ; double('NaN') ; double('inf') ; double('-inf')"
FAR_DAYS = "'0001-01-01' ; '-0001-12-31' ; '9999-12-31' ; '+10000-01-01' ; '1582-10-10'"
DIGITS = "lpad(string({v}), 3, '0')"
# Every other time is just before a whole minute.
MICROS = "(({v} - 200) * {pace} * 60000000L - {v} % 2)"
SPAN = f"make_dt_interval(0, 0, 0, {MICROS} * 0.000001)"
INSTANT = "timestamp_micros(unix_micros(TIMESTAMP '{clock}{offset}') + " + MICROS + ")"
COLUMNS = {
    "n": column("INT", "({v} - 200)", "2147483647 ; -2147483648"),
    "k": column("INT", "({v} % 7)"),
    "big": column("BIGINT", "(({v} - 200) * 20000000L)", "9223372036854775807L"),
    "f": column("FLOAT", "float(({v} - 200) * 0.1D)", REALS),
    "x": column("DOUBLE", "(({v} - 200) * 0.25D)", REALS),
    "m": column("DECIMAL(9, 2)", "(({v} - 200) * 0.05)"),
    "wide": column("DECIMAL(30, 4)", "(({v} - 200) * 123456789012345678901.0001)"),
    "s": column("STRING", f"('k' || {DIGITS})", "'' ; 'é' ; 'k' ; '😀'"),
    "text": column("STRING", f"(repeat('a long prefix é ', 9) || {DIGITS})", "repeat('ÿ', 300)"),
    "bytes": column("BINARY", "unhex(lpad(hex({v} * 160), 4, '0'))", "X'' ; X'FFFFFF' ; X'00'"),
    "u": column("UUID", "CAST(rpad(lpad(hex({v} * 160), 4, '0'), 32, '7') AS UUID)"),
    "b": column("BOOLEAN", "({v} > 200)"),
    "tm": column("TIME", "(TIME '00:00:00' + make_dt_interval(0, 0, {v}))"),
    "d": column("DATE", "date_add(DATE '{clock}', {v} - 200)", FAR_DAYS),
    "ts": column("TIMESTAMP", INSTANT, FAR_DAYS),
    "ntz": column("TIMESTAMP_NTZ", f"(TIMESTAMP_NTZ '{{clock}}' + {SPAN})", FAR_DAYS),
    "ns": column("TIMESTAMP_NS", f"(TIMESTAMP_NS '{{clock}}.000000999' + {SPAN})"),
    "zns": column("TIMESTAMPTZ_NS", f"CAST({INSTANT} AS TIMESTAMPTZ_NS)"),
    "st": column("STRUCT<at: TIMESTAMP, x: DOUBLE>", f"struct({INSTANT}, {{v}} * 0.25D)"),
    "xs": column("ARRAY<INT>", "sequence(0, {v} % 4)", "array() ; array(1, NULL)"),
    "kv": column("MAP<STRING, INT>", "map('k', {v})"),
    "va": column("VARIANT", "CAST({v} AS VARIANT)"),
}
ONLY_IN_VERSION_3 = ("ns", "zns", "va")
TIMES = ("d", "ts", "ntz", "ns", "zns")
TEXTS = ("s", "text")
UNORDERED = ("st", "xs", "kv", "va")


@dataclass(frozen=True)
class Scales:
    moment: Moment
    pace: int
    version: int

    def names(self):
        return [name for name in COLUMNS if self.version == 3 or name not in ONLY_IN_VERSION_3]

    def value(self, name, number):
        clock = self.moment.clock[:10] if name == "d" else self.moment.clock
        scale = COLUMNS[name].scale
        text = scale.format(v=number, pace=self.pace, clock=clock, offset=self.moment.offset)
        return f"CAST({text} AS {COLUMNS[name].type})"
