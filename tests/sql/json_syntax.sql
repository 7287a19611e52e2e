-- What Spark's functions take beyond standard JSON, and what they do not.
SELECT get_json_object("{'a': 'say \"x\"', 'b': 'it\\'s'}", '$');
--> "{""a"":""say \""x\"""",""b"":""it's""}"
SELECT get_json_object('{"a": 1} and "more', '$.a'), get_json_object('12, 3', '$'), get_json_object('"a" b', '$');
--> 1,12,a
SELECT get_json_object('{"a": "x\ty"}', '$.a') = 'x\ty', from_json('{"a": "x\ty"}', 'a STRING').a IS NULL;
--> true,true
SELECT get_json_object(r'["\ud83d\ude00 \ud83d \ude00 \\ud83d"]', '$[0]');
--> 😀 ? ? \ud83d
SELECT from_json('[NaN, -Infinity, +INF]', 'ARRAY<DOUBLE>') = array(double('NaN'), double('-inf'), double('inf'));
--> true

-- Numbers keep every digit, and objects every key.
SELECT get_json_object('[123456789012345678901234567890123456789012345]', '$[0]');
--> 123456789012345678901234567890123456789012345
SELECT from_json('{"a": 0.12345678901234567890123456789}', 'a DECIMAL(30, 29)').a;
--> 0.12345678901234567890123456789
SELECT size(json_object_keys('{"a": 1, "a": 2}'));
--> 2

SELECT count(*), count(get_json_object(j, '$')) FROM VALUES (''), (' '), ('['), ('[1'), ('[1,]'), ('[1 2]'), ('[01]'), ('[1.]'),
  ('[1e]'), ('[-]'), ('[NaN]'), ('[tru]'), ('[1}'), ('{"a"}'), ('{"a":}'), ('{"a":1,}'), ('{a:1}'), ('"a'), (']'), ('],['), (','),
  (r'"\x"'), (r'"\u12"'), ('["a":1]'), ('{"a":1"b":2}') AS t(j);
--> 25,0
SELECT try_parse_json("{'a': 1}") IS NULL, json_array_length(repeat('[', 1000) || repeat(']', 1000));
--> true,1
SELECT json_array_length(repeat('[', 1001) || repeat(']', 1001));
--> error: nests deeper than 1000

-- Base64 is as in MIME.
SELECT base64('ab'), string(unbase64('YW\r\n*I=')), string(unbase64('YWI')), string(unbase64('YWI==')), length(unbase64(''));
--> YWI=,ab,ab,ab,0
SELECT count(try_to_binary(b, 'base64')) FROM VALUES ('Y'), ('YQ='), ('YQ==YQ=='), ('YWJj=') AS t(b);
--> 0
