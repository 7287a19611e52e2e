-- Typed kernels give the same on constants, on flat vectors and on dictionaries.

CREATE TABLE t AS
SELECT id, CASE id % 4 WHEN 0 THEN NULL WHEN 1 THEN 'http://a.example/p?k=1' WHEN 2 THEN 'x://b' ELSE 'no url' END AS u
FROM range(6000);

SELECT try_parse_url(u, 'HOST'), regexp_extract_all(u, '([a-c]+)'), regexp_count(u, 'p'), count(*) FROM t GROUP BY ALL ORDER BY ALL;
--> ,,,1500
--> ,[],0,1500
--> a.example,"[""a"",""a""]",3,1500
--> b,"[""b""]",0,1500

-- An entry of the dictionary that no row has by then is not computed.
SELECT count(parse_url(u, 'PROTOCOL')) FROM t WHERE id % 4 <> 3;
--> 3000
SELECT count(parse_url(u, 'PROTOCOL')) FROM t;
--> condition: INVALID_URL

-- What is prepared follows its argument from row to row.
SELECT sum(regexp_count('0 11 222', string(id % 3))), count(regexp_instr('a', 'a', if(id = 1, NULL, 1))) FROM t;
--> 12000,5999

-- No two rows share an initialization vector.
SELECT count(DISTINCT aes_encrypt(u, repeat('k', 16))), count(DISTINCT aes_encrypt('same', repeat('k', 16))) FROM t;
--> 4500,6000

-- Answers for a dictionary's entries are kept from one chunk to the next, as more of them turn up.
CREATE TABLE d AS SELECT id, concat('entry number ', id DIV 500) AS e, id DIV 3000 AS half FROM range(12000);
SELECT count(DISTINCT v), sum(v) FROM (SELECT int(split_part(e, ' ', 3)) AS v FROM d);
--> 24,138000
SELECT count(*) FROM d WHERE split(e, 'r ')[1] <> string(id DIV 500) OR str_to_map(e, ',', ' ')['entry'] <> substr(e, 7);
--> 0
SELECT sum(length(split_part(e, ' ', int(half) + 1))), sum(from_json(concat('{"n":', half, '}'), 'n INT').n) FROM d;
--> 39000,18000

-- An entry that would take long is not computed either.
CREATE TABLE sizes AS SELECT id, int(if(id % 2 = 0, 3, 200000000 + id % 100)) AS n FROM range(6000);
SELECT sum(length(repeat('x', n))) FROM sizes WHERE id % 2 = 0;
--> 9000

-- A row that fails leaves nothing of its text for the next, among runs of NULLs of every length.
SELECT count(v), count_if(v = concat('a long piece of text ', id)) FROM (
  SELECT id, try_url_decode(if(id % 131 < id % 70, NULL, concat('a+long+piece+of+text+', id, if(id % 3 = 0, '%', '')))) AS v
  FROM range(5000));
--> 2459,2459
