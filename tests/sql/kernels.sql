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
