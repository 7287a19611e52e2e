-- Made-up taxi trips over a week: 2,000 cabs, few trips at night, and mostly short ones.
SELECT id,
       timestamp_seconds(1772323200 + id DIV 100000 * 86400 + int(86400 * sqrt(id % 100000 / 1e5))) AS started,
       lpad(string(pmod(hash(id, 1), 2000)), 4, '0') AS cab,
       array('Harbour', 'Airport', 'Old Town', 'University', 'Station')[int(sqrt(pmod(hash(id, 2), 25)))] AS zone,
       CAST(km AS DECIMAL(4, 1)) AS km,
       CAST(3.5 + 1.8 * km AS DECIMAL(7, 2)) AS fare
FROM (SELECT id, 0.5 - 4 * ln((pmod(hash(id, 3), 9999) + 1) / 1e4) AS km FROM range(700000));
