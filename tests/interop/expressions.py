"""A seeded generator of typed expressions in Spark's SQL.

A form is an expression with holes such as {int}, each filled with an expression of that type. The
holes of one form that are written {T} get one type, and so do those written {N}, which are numbers.
"""

import random
import re

from generator.dice import lines

# The columns of the rows that every expression is computed for, and the literals of each type.
ROWS = """VALUES
  (1, 7, 9000000000L, 12.75, 2.5D, 'Hello, World', true, DATE '2024-02-29',
   TIMESTAMP '2024-03-10 01:30:45.123456', TIMESTAMP_NTZ '2023-11-05 01:30:00', array(3, 1, 2),
   array('b', 'a'), map('a', 1, 'b', 2)),
  (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (3, -2, 5L, -0.05, -0.125D, 'añ 42', false, DATE '1969-12-31',
   TIMESTAMP '1969-12-31 23:59:59.5', TIMESTAMP_NTZ '2000-01-31 12:00:00', array(2, NULL, 2),
   array(NULL, ''), map('c', NULL))
  AS t(id, c_int, c_long, c_decimal, c_double, c_string, c_boolean, c_date, c_timestamp, c_ntz,
       c_ints, c_strings, c_map)"""
COLUMNS = re.findall(r"c_(\w+)", ROWS)

LITERALS = {
    "int": "0 ; 1 ; 2 ; 3 ; -1 ; -7 ; 10 ; 42 ; 255 ; 2147483647 ; -2147483648 ; 5Y ; -300S",
    "small": "0 ; 1 ; 2 ; 3 ; 5 ; -1 ; -2 ; 12",
    "long": "0L ; 1L ; -5L ; 86400L ; 3000000000 ; 1700000000L ; 9223372036854775807",
    "decimal": """0.0 ; 1.5 ; -2.5 ; 0.001 ; 2.675 ; 99.99 ; 12345.678900 ; 100BD ; -0.45
        123456789012345678901.5 ; 0.12345678901234567890123456789
        CAST(7.25 AS DECIMAL(38, 18)) ; CAST(3 AS DECIMAL(18, 4))""",
    "double": """0.0D ; -0.0D ; 1.0D ; 2.5D ; -1.5D ; 0.1D ; 1E-4 ; 12345.675D ; 1.5F ; -0.25F
        1E10 ; double('NaN') ; double('inf')""",
    "string": r"""'' ; 'a' ; 'abc' ; 'a,b,,c' ; '  pad ' ; 'Straße' ; 'añ日💰' ; 'a.b' ; 'b' ; ','
        '12' ; ' 7 ' ; '-1.5' ; '1e2' ; 'true' ; 'a_b%' ; 'x\ty\n' ; 'it\'s' ; "o'neil mc-x" ; '007'
        '2024-01-31' ; '2024-1-5 3:04' ; '2021-03-14 02:30:00' ; '2024-06-01T10:00:00+02:00'""",
    "boolean": "true ; false",
    "date": """DATE '2024-01-31' ; DATE '2023-02-28' ; DATE '1970-01-01' ; DATE '2021-01-03'
        DATE '1900-03-01' ; DATE '2024-12-30'""",
    "timestamp": """TIMESTAMP '2024-01-31 23:59:59.999999' ; TIMESTAMP '2021-03-13 02:30:00'
        TIMESTAMP '2021-11-07 01:30:00' ; TIMESTAMP '2021-11-07 09:30:00Z' ; TIMESTAMP '1965-06-15'
        TIMESTAMP '2020-02-29 12:00:00+05:30'""",
    "ntz": "TIMESTAMP_NTZ '2021-03-14 02:30:00' ; TIMESTAMP_NTZ '1999-12-31 23:59:59.25'",
    "months": "INTERVAL 1 MONTH ; INTERVAL -2 YEARS ; INTERVAL '1-6' YEAR TO MONTH",
    "duration": """INTERVAL 1 DAY ; INTERVAL 36 HOURS ; INTERVAL -90 MINUTES ; INTERVAL 1.5 SECONDS
        INTERVAL '2 03:04:05.6' DAY TO SECOND ; INTERVAL 2 WEEKS 1 HOUR""",
    "binary": "X'' ; X'41' ; X'00FF10' ; X'616263'",
    "ints": "array(1, 2, 3) ; array(5, NULL, 5, -1) ; array(7) ; CAST(array() AS ARRAY<INT>)",
    "strings": "array('a', 'b') ; array('b', NULL, '', 'b')",
    "map": "map('a', 1) ; map('x', 10, 'y', NULL)",
    "json": r"""'{"a": 1, "b": {"c": [1, 2.50, "x", null]}}' ; '[{"a": 1}, {"a": "é\\n"}, []]'
        '{"a": null, "b": "2024-01-02"}' ; '{"a": 1.5e3, "b": [true]' ; '"text"' ; '12' ; ''""",
    "path": "'$' ; '$.a' ; '$.b.c' ; '$.b.c[1]' ; '$.b.c[2]' ; '$[1].a' ; '$[\\'b\\']'",
    "regex": r"""'a' ; '[a-z]+' ; '(\\w)(\\w)' ; '\\s+' ; '' ; '^(.)' ; '(\\d+)?$' ; '[,.]' ; '(b*)'
        '(?i)(L+)' ; '(?<=a)(.)' ; '[^\\w-]' ; '(l)\\1' ; '(\\p{Alpha})\\b'""",
    "like": r"'%' ; 'a%' ; '%b%' ; '_' ; 'a\_b\%' ; '%o, W%' ; 'a_ 4_' ; 'abc'",
    "pattern": """'yyyy-MM-dd' ; 'yyyy-MM-dd HH:mm:ss' ; 'dd/MM/yy' ; 'yyyyMMddHHmmssSSS'
        'd MMM y h:m a' ; "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX" ; 'MMMM d, yyyy'
        'yyyy-DDD[ kk:mm] Z'""",
    "zone": "'UTC' ; 'Asia/Kolkata' ; 'America/New_York' ; '+02:00' ; 'GMT-8' ; 'PST'",
    "level": "'YEAR' ; 'quarter' ; 'MM' ; 'week' ; 'DAY' ; 'hour' ; 'MINUTE' ; 'second' ; 'x'",
    "unit": "YEAR ; QUARTER ; MONTH ; WEEK ; DAY ; HOUR ; MINUTE ; SECOND",
    "test": "= ; <> ; < ; <= ; > ; >= ; <=> ; IS DISTINCT FROM",
    "sum": "+ ; - ; *",
    "cast": "CAST ; CAST ; TRY_CAST",
}

# Of any type, which is T.
GENERAL = """
    coalesce({T}, {T}) ; nvl({T}, {T}) ; if({boolean}, {T}, {T}) ; nvl2({string}, {T}, {T})
    CASE WHEN {boolean} THEN {T} END ; CASE {int} WHEN {int} THEN {T} ELSE {T} END
    array({T}, {T})[{small}] ; named_struct('x', {T}).x"""
ORDERED = (
    "nullif({T}, {T}) ; greatest({T}, {T}) ; least({T}, {T}, {T}) ; array_max(array({T}, {T}))"
)
NUMERIC = """
    ({T} {sum} {T}) ; ({T} {sum} {int}) ; ({T} % {T}) ; pmod({T}, {T}) ; -({T}) ; abs({T})
    round({T}) ; round({T}, {small}) ; bround({T}, {small}) ; try_add({T}, {T})
    try_multiply({T}, {T}) ; coalesce({T}, {int})"""

FORMS = {
    "int": """
        {cast}({N} AS INT) ; {cast}({string} AS INT) ; {cast}({N} AS TINYINT) ; int({boolean})
        ({int} & {int}) ; ({int} | {int}) ; ({int} ^ {int}) ; ~({int}) ; ({int} << {small})
        ({int} >> {int}) ; shiftrightunsigned({int}, {small}) ; bit_count({long})
        length({string}) ; length({binary}) ; octet_length({string}) ; ascii({string})
        instr({string}, {string}) ; locate({string}, {string}, {small})
        find_in_set({string}, {string}) ; levenshtein({string}, {string})
        regexp_count({string}, {regex}) ; regexp_instr({string}, {regex}) ; hash({T}, {N})
        year({date}) ; month({timestamp}) ; day({ntz}) ; dayofweek({date}) ; weekday({timestamp})
        dayofyear({date}) ; weekofyear({date}) ; quarter({date}) ; hour({timestamp}) ; minute({ntz})
        second({timestamp}) ; extract(YEAROFWEEK FROM {date}) ; date_part('hour', {timestamp})
        datediff({date}, {timestamp}) ; unix_date({date}) ; year({string})
        size({ints}) ; size({map}) ; {ints}[{small}] ; element_at({ints}, {small})
        try_element_at({ints}, {small}) ; get({ints}, {small}) ; array_min({ints}) ; {map}[{string}]
        aggregate({ints}, 0, (s, x) -> s + coalesce(x, {small})) ; json_array_length({json})
        try_variant_get(try_parse_json({json}), {path}, 'int') ; CAST({months} AS INT)
        local.system.bucket(16, {string}) ; local.system.bucket(8, {long})
        local.system.months({timestamp}) ; local.system.hours({ntz})""",
    "long": """
        {cast}({N} AS BIGINT) ; {cast}({string} AS BIGINT) ; CAST({timestamp} AS BIGINT)
        ({long} DIV {int}) ; ({decimal} DIV {decimal}) ; ceil({double}) ; floor({double})
        ({string} + {int}) ; ({long} >> {int}) ; ({long} & {int}) ; factorial({small})
        unix_timestamp({timestamp}) ; unix_timestamp({ntz}) ; unix_timestamp({date})
        unix_millis({timestamp}) ; timestampdiff({unit}, {timestamp}, {timestamp})
        timestampdiff({unit}, {date}, {ntz}) ; array_position({ints}, {int}) ; crc32({string})
        xxhash64({T}) ; CAST({duration} AS BIGINT) ; width_bucket({double}, 0, 10, {small})""",
    "decimal": """
        {cast}({N} AS DECIMAL(10, 2)) ; {cast}({N} AS DECIMAL) ; {cast}({string} AS DECIMAL(6, 1))
        {cast}({N} AS DECIMAL(38, 10)) ; ({decimal} / {decimal}) ; ({decimal} / {int})
        ({long} / {decimal}) ; ({decimal} {sum} {long}) ; try_divide({decimal}, {decimal})
        ceil({decimal}) ; floor({decimal}) ; floor({N}, {small}) ; ceil({decimal}, {small})
        extract(SECOND FROM {timestamp})""",
    "double": """
        {cast}({N} AS DOUBLE) ; {cast}({string} AS DOUBLE) ; float({decimal}) ; double({timestamp})
        ({int} / {int}) ; ({N} / {double}) ; ({double} {sum} {decimal}) ; ({string} * {decimal})
        try_divide({long}, {int}) ; sqrt({N}) ; sign({N}) ; rint({double}) ; pow({small}, 3)
        round(ln({N}), 6) ; round(log(2, {N}), 6) ; round(log10({N}), 6) ; round(exp({small}), 6)
        round(sin({double}), 6) ; round(atan2({double}, {double}), 6) ; degrees({double})
        nanvl({double}, {double}) ; months_between({timestamp}, {date})""",
    "string": """
        string({T}) ; string({T}) ; concat({string}, {T}) ; ({string} || {string})
        concat_ws({string}, {string}, {strings}) ; upper({string}) ; lower({string})
        initcap({string}) ; substring({string}, {small}) ; substr({string}, {small}, {small})
        left({string}, {small}) ; right({string}, {small}) ; lpad({string}, {small}, {string})
        rpad({int}, {small}) ; trim({string}) ; ltrim({string}) ; trim(BOTH {string} FROM {string})
        rtrim({string}, {string}) ; repeat({string}, {small}) ; reverse({string})
        replace({string}, {string}, {string}) ; translate({string}, {string}, {string})
        overlay({string} PLACING {string} FROM {small}) ; split_part({string}, {string}, {small})
        substring_index({string}, {string}, {small}) ; elt({small}, {string}, {string})
        chr({int}) ; soundex({string}) ; mask({string}) ; hex({long}) ; hex({string}) ; bin({long})
        conv({string}, 16, -10) ; base64({binary}) ; md5({string}) ; sha1({binary})
        sha2({string}, 256) ; url_encode({string}) ; format_number({N}, {small})
        format_string('%5d|%-6s|%,.2f', {long}, {string}, {double})
        regexp_extract({string}, {regex}) ; regexp_extract({string}, {regex}, 0)
        regexp_replace({string}, {regex}, '<$0>') ; regexp_substr({string}, {regex})
        date_format({timestamp}, {pattern}) ; date_format({date}, 'EEEE QQQ G')
        from_unixtime({int}) ; from_unixtime({int}, {pattern}) ; dayname({date})
        array_join({strings}, {string}) ; array_join({ints}, '-', {string}) ; {strings}[{small}]
        get_json_object({json}, {path}) ; get_json_object({json}, '$[*].a') ; to_json(struct({T}))
        to_json({map}) ; string(from_json({json}, 'a INT, b STRING')) ; typeof({N} + {N})
        string(from_json({json}, 'a DOUBLE, b STRUCT<c: ARRAY<STRING>>'))
        to_json(try_parse_json({json})) ; string(variant_get(try_parse_json({json}), {path}))
        schema_of_variant(try_parse_json({json})) ; local.system.truncate(2, {string})""",
    "boolean": """
        ({T} {test} {T}) ; ({T} {test} {T}) ; ({N} {test} {int}) ; ({N} {test} {decimal})
        ({string} {test} {N}) ; ({date} {test} {timestamp}) ; ({ntz} {test} {timestamp})
        ({string} {test} {date}) ; ({T} IN ({T}, {T})) ; ({N} NOT IN ({int}, {decimal}))
        ({N} BETWEEN {int} AND {double}) ; ({T} IS NULL) ; ({boolean} IS NOT TRUE) ; (NOT {boolean})
        ({boolean} AND {boolean}) ; ({boolean} OR {boolean})
        (({int}, {string}) < ({int}, {string}))
        {cast}({string} AS BOOLEAN) ; boolean({N}) ; isnan({double}) ; ({string} LIKE {like})
        ({string} NOT ILIKE {like}) ; ({string} RLIKE {regex}) ; contains({string}, {string})
        startswith({string}, {string}) ; endswith({string}, {string})
        array_contains({ints}, {int}) ; arrays_overlap({ints}, {ints})
        map_contains_key({map}, {string}) ; exists({ints}, x -> x > {int})
        forall({strings}, x -> x <> {string})""",
    "date": """
        {cast}({string} AS DATE) ; date({timestamp}) ; to_date({ntz}) ; date_add({date}, {small})
        date_sub({timestamp}, {small}) ; ({date} + {small}) ; ({date} - {months})
        add_months({date}, {small}) ; last_day({date}) ; next_day({date}, 'TU')
        trunc({date}, {level}) ; make_date(2023, {small}, 30) ; to_date({string}, 'yyyy-M-d')
        local.system.days({timestamp})""",
    "timestamp": """
        {cast}({string} AS TIMESTAMP) ; timestamp({date}) ; timestamp({ntz}) ; timestamp({int})
        timestamp({decimal} % 1000) ; ({timestamp} + {duration}) ; ({timestamp} - {months})
        ({date} - INTERVAL 5 HOURS) ; date_trunc({level}, {timestamp})
        timestampadd({unit}, {small}, {timestamp}) ; timestamp_seconds({int})
        timestamp_millis({int}) ; from_utc_timestamp({timestamp}, {zone})
        to_utc_timestamp({timestamp}, {zone}) ; try_to_timestamp({string})
        to_timestamp(date_format({timestamp}, {P}), {P})
        make_timestamp(2021, 3, 14, {small}, 30, {decimal} % 60)""",
    "ntz": """
        {cast}({string} AS TIMESTAMP_NTZ) ; to_timestamp_ntz({timestamp}) ; ({ntz} + {duration})
        ({months} + {ntz}) ; convert_timezone({zone}, {zone}, {ntz})
        timestampadd({unit}, {small}, {ntz})""",
    "months": "({months} + {months}) ; ({months} * {small}) ; make_ym_interval({small}, {small})",
    "duration": """
        ({date} - {date}) ; ({timestamp} - {timestamp}) ; ({ntz} - {date})
        ({duration} - {duration})
        ({duration} * {decimal}) ; ({duration} / {small}) ; -({duration}) ; abs({duration})
        make_dt_interval({small}, {small}) ; CAST({duration} AS INTERVAL HOUR TO MINUTE)""",
    "binary": """
        binary({string}) ; unhex({string}) ; unbase64(base64({binary})) ; encode({string}, 'UTF-16')
        concat({binary}, {binary}) ; substring({binary}, {small}, 2) ; lpad({binary}, {small})""",
    "ints": """
        array({int}, {int}) ; sort_array({ints}) ; sort_array({ints}, false) ; array_sort({ints})
        array_distinct({ints}) ; array_union({ints}, {ints}) ; array_intersect({ints}, {ints})
        array_except({ints}, {ints}) ; array_remove({ints}, {int}) ; array_compact({ints})
        concat({ints}, {ints}) ; flatten(array({ints}, {ints})) ; reverse({ints})
        slice({ints}, {small}, {small}) ; array_insert({ints}, {small}, 9) ; array_append({ints}, 9)
        array_repeat({int}, {small}) ; sequence({small}, {small}) ; map_values({map})
        transform({ints}, (x, i) -> x * i + {int}) ; filter({ints}, x -> x > {int})
        zip_with({ints}, {ints}, (x, y) -> x - y) ; {cast}({strings} AS ARRAY<INT>)""",
    "strings": """
        array({string}, {string}) ; split({string}, {regex}) ; split({string}, {regex}, {small})
        regexp_extract_all({string}, {regex}, 0) ; map_keys({map}) ; sort_array({strings})
        CAST({ints} AS ARRAY<STRING>) ; json_object_keys({json})
        transform({ints}, x -> concat(x, {string}))""",
    "map": """
        map({string}, {int}, 'z', 0) ; map_concat({map}, {map}) ; map_from_arrays({strings}, {ints})
        map_filter({map}, (k, v) -> v > {int}) ; transform_values({map}, (k, v) -> v + length(k))
        transform_keys({map}, (k, v) -> upper(k)) ; map_from_entries(map_entries({map}))""",
}
NUMBERS = ["int", "long", "decimal", "double"]
# Spark cannot compare maps, and bytes may be no string.
PLAIN = [kind for kind in FORMS if kind not in ("map", "binary")]
SQL_NAMES = {"long": "BIGINT", "ntz": "TIMESTAMP_NTZ", "ints": "ARRAY<INT>"}


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def expression(self):
        kind = self.random.choice([*FORMS, *NUMBERS, *["string", "boolean", "int"] * 3])
        text = self.compound(kind, self.random.choice([1, 1, 2, 2, 3]))
        return f"hex({text})" if kind == "binary" else text

    def compound(self, kind, depth):
        pick = self.random.choice
        shared = lines(GENERAL) + (lines(ORDERED) if kind != "map" else [])
        shared += lines(NUMERIC) * 3 if kind in NUMBERS else []
        is_shared = self.random.random() < (0.4 if kind in NUMBERS else 0.12)
        form = pick(shared if is_shared else lines(FORMS[kind]))
        form = form.replace("{P}", self.of("pattern", 0))
        kinds = {"T": kind if is_shared else pick(PLAIN), "N": pick(NUMBERS)}
        return re.sub(
            r"\{(\w+)\}", lambda hole: self.of(kinds.get(hole[1], hole[1]), depth - 1), form
        )

    def of(self, kind, depth):
        chance = self.random.random()
        if kind in FORMS and depth > 0 and chance < 0.7:
            return self.compound(kind, depth)
        chance = self.random.random()
        if kind in COLUMNS and chance < 0.3:
            return f"c_{kind}"
        if kind in ("int", "string", "date", "double", "ints") and chance > 0.97:
            return f"CAST(NULL AS {SQL_NAMES.get(kind, kind)})"
        return self.random.choice(lines(LITERALS[kind]))
