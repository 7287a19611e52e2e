-- A name that Spark lacks is taken for one of DuckDB's.
SELECT strftime(DATE '2024-03-01', '%d/%m'), struct_insert(struct_pack(a := 1), b := 'x').b;
--> 01/03,x
SELECT struct_pack(a := 1, 2);
--> condition: UNEXPECTED_POSITIONAL_ARGUMENT

-- A fold keeps the type of its start.
SELECT list_reduce(array(1, 2), (sum, x) -> sum + x, 0.5D), list_reduce(array(5, 6), (sum, x, i) -> sum + x * i);
--> 3.5,17
SELECT fill(x) OVER (ORDER BY i) FROM VALUES (1, 10), (2, NULL), (3, 30) v(i, x) ORDER BY i;
--> 10
--> 20
--> 30
SELECT size(range(3));
--> 3
