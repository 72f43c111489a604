-- Folded stacks, "part;thread;root;...;leaf WEIGHT", which `kymo export` draws.
WITH paths AS (
    SELECT event, weight,
           array_join(transform(concat(array(part, comm), stack.symbol),
                                name -> regexp_replace(replace(name, ';', ':'), '\\p{Cntrl}', '?')),
                      ';') AS path
    FROM stacks
)
SELECT event, concat(path, ' ', sum(weight)) AS line
FROM paths
GROUP BY event, path
HAVING sum(weight) > 0
