-- JSON, CSV and XML within a value.

-- JSON
SELECT to_json(named_struct('d', DATE '2024-02-29', 't', TIMESTAMP '2024-01-01 00:30:00Z', 'n', CAST(NULL AS INT)),
  map('DATEFORMAT', 'd MMM yyyy', 'timestampFormat', 'HH:mm', 'timeZone', 'Asia/Kolkata', 'ignoreNullFields', 'false'));
--> "{""d"":""29 Feb 2024"",""t"":""06:00"",""n"":null}"
SELECT replace(to_json(named_struct('a', array(1, 2), 'b', map('c', array())), map('pretty', 'true')), '\n', '|');
--> "{|  ""a"" : [ 1, 2 ],|  ""b"" : {|    ""c"" : [ ]|  }|}"
SELECT to_json(map(struct(1, 'x'), 2));
--> "{""[1,x]"":2}"
SELECT to_json(1);
--> condition: DATATYPE_MISMATCH.INVALID_JSON_SCHEMA
SELECT to_json(struct(1), map('pretty', 1));
--> condition: INVALID_OPTIONS.NON_STRING_TYPE
SELECT to_json(struct(1), map('pretty', string(id))) FROM range(1);
--> condition: INVALID_OPTIONS.NON_MAP_FUNCTION
SELECT string(from_json(j, 'd DATE, n INT, _corrupt_record STRING', map('dateFormat', 'd.M.yyyy')))
FROM VALUES (1, '{"d": "1.2.2024", "n": 1}'), (2, '{"d": 5, "n": 1}'), (3, '{'), (4, NULL) t(id, j) ORDER BY id;
--> "{2024-02-01, 1, null}"
--> "{null, 1, {""d"": 5, ""n"": 1}}"
--> "{null, null, {}"
-->
SELECT from_json('{"n": "x"}', 'n INT', map('mode', 'failfast'));
--> condition: MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION
SELECT string(from_json('{a: -007, /* c */ "b": "\\q//\t"} // end', 'a INT, b STRING', map('allowComments', 'true', 'allowUnquotedFieldNames', 'true',
  'allowNumericLeadingZeros', 'true', 'allowBackslashEscapingAnyCharacter', 'true', 'allowUnquotedControlChars', 'true'))) = '{-7, q//\t}',
  from_json("{'a': 1}", 'a INT', map('allowSingleQuotes', 'false')).a, from_json('{"a": NaN}', 'a DOUBLE', map('allowNonNumericNumbers', 'false')).a;
--> true,,
SELECT from_json('{}', 'a INT', map('locale', 'de-DE'));
--> error: locale is not supported
SELECT from_json('{}', 'map<int, int>');
--> condition: DATATYPE_MISMATCH.INVALID_JSON_MAP_KEY_TYPE
SELECT schema_of_json('[{"z": 1, "a b": [], "e": {}}, {"z": 2.5, "m": [1, "x"], "big": 12345678901234567890123}]');
--> "ARRAY<STRUCT<`a b`: ARRAY<STRING>, big: DECIMAL(23,0), m: ARRAY<STRING>, z: DOUBLE>>"
SELECT schema_of_json('{"a": 1.25, "n": null, "t": "2024-01-01T00:00:00"}', map('prefersDecimal', 'true', 'dropFieldIfAllNull', 'true', 'inferTimestamp', 'true'));
--> "STRUCT<a: DECIMAL(3,2), t: TIMESTAMP>"
SELECT from_json('{"a": [7]}', schema_of_json('{"a": [0]}')).a[0];
--> 7

-- CSV
SELECT string(from_csv(c, 'n INT, s STRING, d DOUBLE'))
FROM VALUES (1, '1,"a,\\"b\\"",Inf'), (2, 'x,,2'), (3, '3'), (4, '4,"a"b,1,more'), (5, ''), (6, NULL) t(id, c) ORDER BY id;
--> "{1, a,""b"", Infinity}"
--> "{null, null, 2.0}"
--> "{3, null, null}"
--> "{4, ""a""b, 1.0}"
--> "{null, null, null}"
-->
SELECT string(from_csv("NA:: 'it''s' ::1 Mar 2024", 'n INT, s STRING, d DATE',
  map('sep', '::', 'quote', "'", 'escape', "'", 'nullValue', 'NA', 'dateFormat', 'd MMM yyyy', 'ignoreLeadingWhiteSpace', 'true', 'mode', 'FAILFAST')));
--> "{null, it's, 2024-03-01}"
SELECT from_csv('1,2', 'a INT, bad STRING', map('columnNameOfCorruptRecord', 'bad')).bad, from_csv('1\t2', 'a INT, b INT', map('sep', '\\t')).b;
--> "1,2",2
SELECT from_csv('1', 'a INT, b INT', map('mode', 'FAILFAST'));
--> condition: MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION
SELECT from_csv('1', 'a INT', map('mode', 'DROPMALFORMED'));
--> condition: PARSE_MODE_UNSUPPORTED
SELECT from_csv('1', 'array<int>');
--> condition: INVALID_SCHEMA.NON_STRUCT_TYPE
SELECT to_csv(struct(1.50, ' a,"b" ', '', NULL, DATE '2024-01-02', array(1, 2))) = '1.50,"a,\\"b\\"","",,2024-01-02,"[1, 2]"',
  to_csv(struct(1, NULL), map('sep', ';', 'quoteAll', 'true', 'nullValue', '-')) = '"1";"-"';
--> true,true
SELECT schema_of_csv('1,3000000000,12345678901234567890,1.5,TRUE,2024-01-02,2024-01-02 03:04:05,,x');
--> "STRUCT<_c0: INT, _c1: BIGINT, _c2: DECIMAL(20,0), _c3: DOUBLE, _c4: BOOLEAN, _c5: DATE, _c6: TIMESTAMP, _c7: STRING, _c8: STRING>"
SELECT schema_of_csv(NULL);
--> condition: DATATYPE_MISMATCH.UNEXPECTED_NULL

-- XML
SELECT string(from_xml('<o id="7"> <tag>a</tag> <p unit="kr"> 1.5 </p> <tag>b&amp;</tag> <m><x>1</x><y/></m> <raw><i>t</i></raw> <ok>1</ok></o>',
  '_id INT, tag ARRAY<STRING>, p STRUCT<_VALUE: DOUBLE, _unit: STRING>, m MAP<STRING, INT>, raw STRING, OK BOOLEAN, none INT'));
--> "{7, [a, b&], {1.5, kr}, {x -> 1, y -> null}, <i>t</i>, true, null}"
SELECT string(from_xml(x, 'a INT, b INT, _corrupt_record STRING')) FROM VALUES (1, '<r><a>x</a><b>2</b></r>'), (2, '<r><a>1</r>') t(id, x) ORDER BY id;
--> "{null, 2, <r><a>x</a><b>2</b></r>}"
--> "{null, null, <r><a>1</r>}"
SELECT string(from_xml('<r n:k="1"><n:a>-</n:a></r>', '`@k` INT, a STRING', map('attributePrefix', '@', 'ignoreNamespace', 'true', 'nullValue', '-')));
--> "{1, null}"
SELECT replace(to_xml(named_struct('tag', array('a', '<'), '_id', 7, 'p', named_struct('_VALUE', 1.5, '_unit', 'k"r'), 'no', CAST(NULL AS INT), 'e', map()), map('rowTag', 'o')), '\n', '|');
--> "<o id=""7"">|    <tag>a</tag>|    <tag>&lt;</tag>|    <p unit=""k&quot;r"">1.5</p>|    <e/>|</o>"
SELECT to_xml(named_struct('a b', 1));
--> error: cannot be a name in XML
SELECT to_xml(array(1));
--> condition: DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE
SELECT schema_of_xml('<r id="1"><a>1</a><a>2.5</a><p u="x">1</p><p>2</p><d>2024-01-02</d><e/></r>');
--> "STRUCT<_id: BIGINT, a: ARRAY<DOUBLE>, d: DATE, e: STRING, p: ARRAY<STRUCT<_VALUE: BIGINT, _u: STRING>>>"
