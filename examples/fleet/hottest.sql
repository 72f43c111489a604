-- Functions by their own cost. As in `kymo report`, inlined code counts for the function around it.
WITH leaves AS (
    SELECT event, part, samples, period,
           element_at(filter(stack, frame -> frame.kind != 'inlined'), -1) AS leaf
    FROM stacks
)
SELECT event, part, leaf.dso, leaf.symbol,
       sum(samples) AS samples,
       sum(period) AS period,
       round(100 * try_divide(sum(period), sum(sum(period)) OVER (PARTITION BY event, part)), 2)
           AS percent
FROM leaves
GROUP BY event, part, leaf.dso, leaf.symbol
ORDER BY event, period DESC, part, dso, symbol
