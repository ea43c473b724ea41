sums AS (
  SELECT {keys}, sum(h)::BIGINT AS hits, sum(n)::BIGINT AS total, count(*) AS servers, sum(h) / sum(n) AS rate,{sums}
    sum(h * h) AS hh, sum(h * n) AS hn, sum(n * n) AS nn
  FROM units WHERE n > 0 GROUP BY ALL),
-- Wilson's 95% interval, on a size that allows for units that come in clusters.
sized AS (
  SELECT *, rate * (1 - rate) AS spread,
    CASE WHEN spread = 0 THEN total ** 2 / nn ELSE least(total, total ** 2 * servers
      / (greatest(hh - 2 * rate * hn + rate * rate * nn, 0) / spread * (servers - 1) + nn)) END AS size,
    3.8416 / size AS pull, 1.96 * sqrt((spread + pull / 4) / size) AS reach
  FROM sums)
SELECT {keys}, {counts}, rate,
  {low} AS low, least((rate + pull / 2 + reach) / (1 + pull), 1) AS high{more}
FROM sized ORDER BY {order};
