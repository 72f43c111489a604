-- Builds an index over a table in memory.
CREATE TABLE items AS
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 800000)
    SELECT n, hex(n * 2654435761 % 4294967296) AS name FROM numbers;
CREATE INDEX by_name ON items(name);
