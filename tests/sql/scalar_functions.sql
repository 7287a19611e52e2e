-- AES. The first block is the example of FIPS 197, and the second case is from GCM's specification.
SELECT substr(hex(aes_encrypt(X'00112233445566778899AABBCCDDEEFF', X'000102030405060708090A0B0C0D0E0F', 'ECB')), 1, 32);
--> 69C4E0D86A7B0430D8CDB78070B4C55A
SELECT hex(aes_encrypt(unhex(repeat('00', 16)), unhex(repeat('00', 16)), 'gcm', 'none', unhex(repeat('00', 12))));
--> 0000000000000000000000000388DACE60B6A392F328C2B971B2FE78AB6E47D42CEC13BDF53A67B21257BDDF
SELECT m, length(aes_encrypt(s, k, m)), string(aes_decrypt(aes_encrypt(s, k, m), k, m))
FROM VALUES ('CBC', 'fjord', repeat('k', 24)), ('ECB', '', repeat('k', 32)), ('GCM', 'fjord', repeat('k', 16)) t(m, s, k) ORDER BY m;
--> CBC,32,fjord
--> ECB,16,""
--> GCM,33,fjord
SELECT string(try_aes_decrypt(e, k, 'GCM', 'DEFAULT', 'id')), try_aes_decrypt(e, k), try_aes_decrypt(X'00', k), aes_decrypt(NULL, k)
FROM (SELECT aes_encrypt('a', repeat('k', 16), 'GCM', 'DEFAULT', '', 'id') AS e, repeat('k', 16) AS k);
--> a,,,
SELECT aes_decrypt(aes_encrypt('a', repeat('k', 16)), repeat('j', 16));
--> condition: INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR
SELECT aes_encrypt('a', 'short');
--> condition: INVALID_PARAMETER_VALUE.AES_KEY_LENGTH
SELECT aes_encrypt('a', repeat('k', 16), 'GCM', 'PKCS');
--> condition: UNSUPPORTED_FEATURE.AES_MODE
SELECT aes_encrypt('a', repeat('k', 16), 'CBC', 'PKCS', 'abc');
--> condition: INVALID_PARAMETER_VALUE.AES_IV_LENGTH

-- Bitmaps
SELECT bitmap_bucket_number(n), bitmap_bit_position(n) FROM VALUES (-32769), (0), (32768), (32769) t(n) ORDER BY n;
--> -1,1
--> 0,0
--> 1,32767
--> 2,0
SELECT bitmap_count(X'FF0180'), bitmap_count(X''), bitmap_bit_position(-9223372036854775808);
--> 10,0,0

-- Text
SELECT is_valid_utf8('å'), is_valid_utf8(X'C0AF'), hex(make_valid_utf8(X'61FF62')), try_validate_utf8(X'EDA080'), validate_utf8(X'C3A5');
--> true,false,61EFBFBD62,,å
SELECT validate_utf8(X'C3');
--> condition: INVALID_UTF8_STRING
SELECT quote("it's"), collation('a'), version() LIKE '4.1.0 %', string(sentences('A well-known fjord, 3.5 km long. Is it deep?')), sentences(NULL);
--> 'it\'s',SYSTEM.BUILTIN.UTF8_BINARY,true,"[[A, well-known, fjord, 3.5, km, long], [Is, it, deep]]",
SELECT sign(INTERVAL '-2' MONTH), signum(INTERVAL '1' SECOND), sign(INTERVAL '0' DAY), sign('-4');
--> -1.0,1.0,0.0,-1.0

-- An argument that is not named keeps its usual value.
SELECT mask('Ab1-', otherChar => '*'), mask(lowerChar => NULL, str => 'Ab1-');
--> Xxn*,Xbn-

-- URLs
SELECT p, parse_url('https://me:pw@shop.example:8443/a%20b?x=1&xy=&x=2#top', p)
FROM (SELECT explode(array('AUTHORITY', 'FILE', 'HOST', 'PATH', 'PROTOCOL', 'QUERY', 'REF', 'USERINFO', 'host')) AS p) ORDER BY p;
--> AUTHORITY,me:pw@shop.example:8443
--> FILE,/a%20b?x=1&xy=&x=2
--> HOST,shop.example
--> PATH,/a%20b
--> PROTOCOL,https
--> QUERY,x=1&xy=&x=2
--> REF,top
--> USERINFO,me:pw
--> host,
SELECT parse_url(u, 'QUERY', 'x'), parse_url(u, 'QUERY', 'xy'), parse_url(u, 'QUERY', 'y'), parse_url(u, 'HOST', 'x') FROM VALUES ('/?xy=&x=1&x=2') t(u);
--> 1,"",,
SELECT parse_url('s3://a_b/c', 'HOST'), parse_url('s3://a_b/c', 'AUTHORITY'), parse_url('x://[2001:db8::1]:1', 'HOST'), parse_url('mailto:a@b.example', 'PATH'),
  parse_url('file:///a', 'PATH'), parse_url('a.example/b', 'PATH'), try_parse_url('x://a/%zz', 'HOST'), try_parse_url('://a', 'HOST');
--> ,a_b,[2001:db8::1],,/a,a.example/b,,

-- Formats of numbers
SELECT to_number('-$1,234.5', 'S$9,999.99'), to_number('<7>', '99PR'), to_number('.5', '9D9'), to_number('007', '000'), typeof(to_number('1', '99G999.99'));
--> -1234.50,-7,0.5,7,"decimal(7,2)"
SELECT try_to_number('7', '000'), try_to_number('1234', '9,999'), try_to_number('1.23', '9.9'), try_to_number('', '9'), try_to_number('<1', '9PR'), try_to_number('-1', '9');
--> ,,,,,
SELECT to_number('x', '9');
--> condition: INVALID_FORMAT.MISMATCH_INPUT
SELECT try_to_number('1', '9,,9');
--> condition: INVALID_FORMAT.CONT_THOUSANDS_SEPS
SELECT to_char(1, '9x');
--> condition: INVALID_FORMAT.UNEXPECTED_TOKEN
SELECT concat_ws('|', to_char(1234.5, '99,999.00'), to_char(-5, 'S999'), to_char(5, '000MI'), to_varchar(-0.5, '99.9PR'), to_char(100, '99'), to_char(0.25, '9.9'), to_char(78.1D, '$99.99'), to_char(0.5, '99.9'), to_char('12', '999'), '');
--> " 1,234.50|  -5|005 |  <.5>|##|#.#|$78.10| 0.5| 12|"
SELECT to_char(X'6162', 'hex'), to_char(X'6162', 'base64'), to_varchar(X'6162', 'UTF-8');
--> 6162,YWI=,ab
SELECT concat_ws('|', format_number(1234567.125, '#,##0.00'), format_number(-3, '0.0;(0.0)'), format_number(0.15D, '0.0'), format_number(0.256, '#%'), format_number(1234.5, ''), format_number(1234, 1));
--> "1,234,567.12|(3.0)|0.1|26%|1,234|1,234.0"

-- XPath
SELECT string(xpath(x, 'r/n/text()')), string(xpath(x, '//n')), string(xpath(x, '//@k')), xpath_string(x, 'r/n[@k="b"]'), xpath_boolean(x, 'r/m'),
  xpath_int(x, 'sum(r/n)'), xpath_double(x, 'sum(r/n)'), xpath_float(x, 'r/n'), xpath_long(x, 'r/m'), xpath_number(x, 'r/m'), xpath_short(x, '65537')
FROM VALUES ('<r><n k="a">1.5</n><n k="b">2</n></r>') t(x);
--> "[1.5, 2]","[null, null]","[a, b]",2,false,3,3.5,1.5,0,NaN,1
SELECT xpath_string('', 'a'), xpath_string('<a>&lt;&#229;<![CDATA[&]]></a>', 'a'), xpath_int('<a>99999999999</a>', 'a');
--> ,<å&,2147483647
SELECT xpath_string('<a>&unknown;</a>', 'a');
--> error: is not valid XML
SELECT xpath_string('<a/><b/>', 'a');
--> error: is not valid XML
SELECT xpath('<a/>', 'a[');
--> error: is not a valid XPath
SELECT xpath_string(repeat('<a>', 2000) || repeat('</a>', 2000), 'a');
--> error: nests deeper

-- Shapes
SELECT st_srid(st_geomfromwkb(b)), st_srid(st_geogfromwkb(b)), st_srid(st_setsrid(st_geomfromwkb(b), 3857)), st_asbinary(st_setsrid(st_geomfromwkb(b), 4326)) = b, st_srid(NULL)
FROM VALUES (X'010100000000000000000008400000000000001040') t(b);
--> 0,4326,3857,true,
SELECT st_geomfromwkb(X'0101');
--> error: well-known binary
SELECT st_setsrid(st_geogfromwkb(X'010100000000000000000008400000000000001040'), 0);
--> condition: ST_INVALID_SRID_VALUE

-- Arguments that Spark refuses
SELECT '1' + '2';
--> condition: DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE
SELECT 1 * true;
--> condition: DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES
SELECT array_contains(array(1), '1');
--> condition: DATATYPE_MISMATCH.ARRAY_FUNCTION_DIFF_TYPES
SELECT element_at(map(1, 2), '1');
--> condition: DATATYPE_MISMATCH.MAP_FUNCTION_DIFF_TYPES
SELECT array(1, true);
--> condition: DATATYPE_MISMATCH.DATA_DIFF_TYPES
SELECT json_object_keys(1);
--> condition: DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE
SELECT upper('a', 'b');
--> condition: WRONG_NUM_ARGS.WITHOUT_SUGGESTION
SELECT mask('a', string(id)) FROM range(1);
--> condition: DATATYPE_MISMATCH.NON_FOLDABLE_INPUT
SELECT floor(1.5, NULL);
--> condition: NON_FOLDABLE_ARGUMENT

-- Errors in a row
SELECT 1.5 % id FROM range(1);
--> condition: REMAINDER_BY_ZERO
SELECT 1.5 / id FROM range(1);
--> condition: DIVIDE_BY_ZERO
SELECT element_at(array(id), 2) FROM range(1);
--> condition: INVALID_ARRAY_INDEX_IN_ELEMENT_AT
SELECT map(id, 1, 0, 2) FROM range(1);
--> condition: DUPLICATED_MAP_KEY

-- A column that can only be NULL is computed all the same.
CREATE TABLE raised (a INT);
INSERT INTO raised SELECT raise_error('not stored');
--> error: not stored
SELECT 1 UNION ALL SELECT assert_true(false, 'not united');
--> error: not united
SELECT string(c) FROM (SELECT raise_error('not cast') AS c);
--> error: not cast

SELECT bitmap_count(X '1F0');
--> 5
SELECT CAST(NULL AS GEOMETRY(ANY));
--> error: a type that mixes SRIDs is not supported

-- What is missing says why.
SELECT java_method('java.util.UUID', 'randomUUID');
--> error: it needs a JVM
SELECT reflect('java.util.UUID', 'randomUUID');
--> error: it needs a JVM
SELECT try_reflect('java.util.UUID', 'randomUUID');
--> error: it needs a JVM
SELECT collate('a', 'UTF8_LCASE');
--> error: collations are not supported
SELECT * FROM collations();
--> error: collations are not supported
SELECT keyword FROM sql_keywords() WHERE keyword LIKE 'SEL%' AND NOT reserved;
--> SELECT
SELECT * FROM VALUES (2) t(n), LATERAL range(n);
--> condition: NON_FOLDABLE_ARGUMENT

-- A pattern that starts with % has a search of its own.
SELECT s LIKE '%', s LIKE '%%b%', s LIKE '%ab%ab', s LIKE '%é%z%' FROM VALUES (''), ('ab'), ('abab'), ('xxxxxxxxxxxxxxéxxxxxxxxzb'), (NULL) AS t(s);
--> true,false,false,false
--> true,true,false,false
--> true,true,true,false
--> true,true,false,true
--> ,,,
