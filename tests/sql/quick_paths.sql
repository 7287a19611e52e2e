-- The quick paths of functions give what the general ones do.

-- Short texts of six characters, in every order.
CREATE TABLE texts AS
SELECT id, translate(conv(id, 10, 6), '012345', 'ab1 é\n') AS s FROM range(1500);

-- A lookahead that always holds keeps a pattern with ICU.
CREATE TEMPORARY VIEW patterns AS SELECT p, concat('(?=|x)(?:', p, ')') AS same FROM VALUES ('a'), ('b1'), ('é'), ('[ab]+'), ('a*'), ('(a|b1)+ ?'), ('^b+?1'), ('(\\w)\\s*$'), ('\\b.'), ('(?i)B{2,3}'), ('(?:(a)|b){2}'), ('[^a]??1|a'), ('(\\d+)(\\D)?') AS v(p);
SELECT count(*), count_if(regexp_replace(s, p, '<$0>') <> regexp_replace(s, same, '<$0>') OR split(s, p) <> split(s, same) OR regexp_instr(s, p) <> regexp_instr(s, same)) FROM (SELECT * FROM patterns, texts ORDER BY p, id LIMIT 99999);
--> 19500,0
SELECT sum(hash(regexp_extract_all(s, '(?:(a)|b)+(1)?', 1), regexp_extract(s, '(b|b1)(1*) ', 2), regexp_replace(s, '(1+)|( )', '$2$1', 2))) FROM texts;
--> -37391714770

-- ICU takes over in the middle of a text that needs much backtracking, or a deep stack.
SELECT DISTINCT regexp_count(concat('ac ', repeat('a', 14 + int(id % 2)), ' aac'), '(a+)+c'), length(regexp_extract(concat('ab ', repeat('ab', 500 + int(id % 2)), '!'), '(?:ab)+!', 0)) DIV 4 FROM range(80);
--> 2,250

-- Text on both sides of the sizes at which it is kept inline, or read a word at a time.
CREATE TABLE words AS
SELECT id, concat(left('az AZ@[`{ 09 the Quick brown ab fox', int(id % 36)), elt(int(id DIV 36) + 1, '', 'é', 'ß😀ab')) AS s FROM range(108);
SELECT sum(hash(upper(s), lower(s), initcap(s), reverse(s), length(s), ascii(reverse(s)))) FROM words;
--> 14346224643
SELECT sum(hash(substr(s, 3, 14), substr(s, -15, 13), left(s, 16), right(s, 13), lpad(s, 20, 'é-'), rpad(s, 17), overlay(s, 'é', 9, 2), btrim(s, 'azéb'))) FROM words;
--> 14650623397
SELECT sum(hash(instr(s, 'ab'), locate('ow', s, 9), replace(s, 'ab', 'é'), translate(s, 'aQz', 'é_'), translate(s, 'aQz', 'X'), split_part(s, ' ', -2), substring_index(s, ' ', 2))) FROM words;
--> 11541786157
SELECT sum(levenshtein(s, 'the quick az')), sum(levenshtein(repeat(s, 2), reverse(s))), count_if(s ILIKE 'AZ%QUICK%B'), count_if(like(s, '%9 t_e%', '!')) FROM words;
--> 1753,3522,16,60
SELECT count_if(unhex(hex(s)) = binary(s) AND unbase64(base64(repeat(s, 3))) = binary(repeat(s, 3)) AND url_decode(url_encode(s)) = s AND decode(encode(s, 'utf-8'), 'utf-8') = s), sum(hash(hex(id * id * id), base64(repeat(s, 3)), md5(s))) FROM words;
--> 108,-1463212832
SELECT unbase64('QQ'), unbase64('QU\nI=') AS spaced, try_to_binary('QQ=', 'base64'), try_url_decode('%4'), unhex('f'), unhex('fg'), try_validate_utf8(X'C3');
--> 41,4142,,,0F,,
SELECT format_number(-0.001d, 2), format_number(999999999.996d, 2), format_number(1234.5d, 0), format_string('%s %d %3d%%', 'é', -5, 7);
--> -0.00,"1,000,000,000.00","1,234",é -5   7%

-- Arrays that are longer than a small set, of each kind of element.
CREATE TABLE lists AS
SELECT id, if(id = 7, NULL, transform(sequence(0, int(id)), n -> nullif(n * n % 37, 9))) AS a FROM range(45);
CREATE TEMPORARY VIEW kinds AS SELECT id, a, transform(a, n -> repeat('xy', n)) AS t, transform(a, n -> if(n = 1, double('nan'), n / 2)) AS d, CAST(a AS ARRAY<DECIMAL(30, 2)>) AS w, transform(a, n -> if(n = 4, NULL, struct(n, array(repeat('z', n))))) AS r FROM lists;
SELECT sum(hash(array_distinct(a), array_distinct(t), array_distinct(d), array_distinct(w), array_distinct(r))) FROM kinds;
--> -14381997457
SELECT sum(hash(sort_array(a, false), array_sort(t), sort_array(d), array_max(d), array_min(w), array_max(r), sort_array(r))) FROM kinds;
--> -7286761080
SELECT sum(hash(array_except(t, slice(t, 2, 20)), array_intersect(r, reverse(r)), get(r, 3), flatten(array(t, t)), arrays_zip(w, slice(r, 1, 2)), array_insert(t, -30, 'new'))) FROM kinds;
--> -835635688
SELECT to_json(array_append(r, NULL)), map_entries(map_concat(map(1, r), map(2, NULL)))[1], array_contains(d, double('nan')), array_position(w, 4) FROM kinds WHERE id = 2;
--> "[{""n"":0,""col2"":[""""]},{""n"":1,""col2"":[""z""]},null,null]","{""key"":2,""value"":null}",true,3
SELECT map_from_arrays(t, a) FROM kinds WHERE id = 2 OR id = 3;
--> condition: NULL_MAP_KEY
SELECT array_distinct(array(make_dt_interval(id), NULL, INTERVAL '1' DAY)), reverse(array(make_interval(id), NULL)) FROM range(1, 2);
--> "[""INTERVAL '1 00:00:00' DAY TO SECOND"",null]","[null,""1 years""]"

-- A variant's part is found without decoding the rest, also in a large object or array.
SELECT sum(variant_get(v, concat('$.k', id), 'int')), sum(variant_get(v, concat('$.all[', id, ']'), 'int')), count(variant_get(v, '$.all.k1')), count(variant_get(v, '$[0]')) FROM (SELECT parse_json(to_json(map_concat(map_from_entries(transform(sequence(0, 299), n -> (concat('k', n), parse_json(string(n * 300))))), map('all', parse_json(to_json(sequence(0, 299))))))) AS v), range(310);
--> 13455000,44850,0,0
SELECT string(try_parse_json(j)) FROM VALUES ('{"b":{"a":1,"a":2}}'), ('{"b":[-129,1.50,1e2],"a":{"b":null}}') AS v(j);
-->
--> "{""a"":{""b"":null},""b"":[-129,1.5,100.0]}"

-- A fold whose total has the type of its items, and lambdas that use an outer one's index or none.
SELECT aggregate(a, 0, (t, n) -> t + n), aggregate(a, int(NULL), (t, n) -> nvl(t, 100) + nvl(n, 0)), transform(slice(a, 1, 2), (n, i) -> filter(a, m -> m = i)) FROM lists WHERE id IN (2, 3, 7) ORDER BY id;
--> 5,105,"[[0],[1]]"
--> ,105,"[[0],[1]]"
--> ,,
SELECT string(to_variant_object(struct(id * -129 AS n, array('x', NULL) AS a, map('k', 1.50) AS m))) FROM range(1, 2);
--> "{""a"":[""x"",null],""m"":{""k"":1.5},""n"":-129}"

-- A flat record keeps what fits, row by row.
SELECT r.n, r.s, r.d, r IS NULL FROM (SELECT from_json(j, 'n INT, s STRING, d DECIMAL(3, 1)') AS r FROM VALUES ('{"n":1,"s":"longer than twelve bytes","d":1.5}'), ('{"n":3000000000,"s":2}'), (' '), ('{"n":4,"n":"x"}'), ('[') AS v(j));
--> 1,longer than twelve bytes,1.5,false
--> ,2,,false
--> ,,,true
--> 4,,,false
--> ,,,false

-- Variants share a schema only if their shapes are the same.
SELECT schema_of_variant(parse_json(j)) FROM VALUES ('[1.50]'), ('[1.25]'), ('[-1.5]'), ('[0.00]'), ('[0.01]'), ('{"a":[1],"b":2}'), ('{"a":[1,2]}'), ('{"c":[1,2]}'), ('{"c":[1,"2"]}') AS v(j);
--> "ARRAY<DECIMAL(2,1)>"
--> "ARRAY<DECIMAL(3,2)>"
--> "ARRAY<DECIMAL(2,1)>"
--> "ARRAY<DECIMAL(1,0)>"
--> "ARRAY<DECIMAL(2,2)>"
--> "OBJECT<a: ARRAY<BIGINT>, b: BIGINT>"
--> OBJECT<a: ARRAY<BIGINT>>
--> OBJECT<c: ARRAY<BIGINT>>
--> OBJECT<c: ARRAY<VARIANT>>
