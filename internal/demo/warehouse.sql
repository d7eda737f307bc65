-- Every value comes from a row's number, so each run writes the same rows.
CREATE TEMP MACRO dice(n, salt, sides) AS CAST(md5_number(salt || n) % sides AS BIGINT);
CREATE TEMP MACRO moment(n, seconds) AS TIMESTAMPTZ '2026-09-01 00:00:00+00' + to_seconds(n * seconds + dice(n, 'jitter', seconds));

-- A loader ran twice for 14 September. The table's own id hides that, as it gives each row a new one.
CREATE SEQUENCE order_ids;
CREATE TABLE orders (
  id BIGINT PRIMARY KEY DEFAULT nextval('order_ids'), order_ref VARCHAR, customer_id BIGINT, total DECIMAL(8, 2),
  placed_at TIMESTAMPTZ, loaded_at TIMESTAMPTZ);
INSERT INTO orders BY NAME
SELECT 'ORD-' || (70000 + n) AS order_ref, dice(n, 'customer', 900) AS customer_id, 5 + dice(n, 'total', 20000) / 100 AS total,
  moment(n, 240) AS placed_at, date_trunc('hour', placed_at) + INTERVAL 65 MINUTE AS loaded_at
FROM range(10800) AS numbers(n);
INSERT INTO orders BY NAME
SELECT * EXCLUDE (id) REPLACE (TIMESTAMPTZ '2026-09-16 02:30:00+00' AS loaded_at) FROM orders
WHERE CAST(placed_at AS DATE) = '2026-09-14' ORDER BY id;

-- Pub/Sub delivered a few payments again, each under a new message id. The payment's own id is inside the JSON.
CREATE TABLE payment_webhooks AS
SELECT 'payments-sub' AS subscription_name, CAST(11000000000000000 + 7 * n + attempt AS VARCHAR) AS message_id,
  moment(n, 300) + to_seconds(2 + 600 * attempt) AS publish_time,
  CAST(json_object('id', 'pay_' || md5('payment' || n)[:14], 'cents', 500 + dice(n, 'cents', 20000),
    'paid_at', strftime(moment(n, 300), '%Y-%m-%dT%H:%M:%SZ')) AS VARCHAR) AS data
FROM range(8640) AS numbers(n), range(2) AS attempts(attempt)
WHERE attempt = 0 OR (n > 6000 AND dice(n, 'retry', 40) = 0) ORDER BY publish_time;

-- A list was loaded twice, and has no time.
CREATE TABLE countries AS
SELECT code, name FROM range(2) AS loads(n), (VALUES
  ('AT', 'Austria'), ('BE', 'Belgium'), ('CH', 'Switzerland'), ('DE', 'Germany'), ('DK', 'Denmark'), ('ES', 'Spain'),
  ('FI', 'Finland'), ('FR', 'France'), ('IE', 'Ireland'), ('IT', 'Italy'), ('NL', 'Netherlands'), ('PL', 'Poland')) AS listed(code, name)
ORDER BY n, code;

-- The last three are healthy, though an id repeats in each: the lines of an order, the versions of a customer, and daily snapshots.
CREATE TABLE order_lines AS
SELECT 'ORD-' || (70000 + n) AS order_ref, line AS line_no, 'SKU-' || dice(4 * n + line, 'sku', 60) AS sku,
  1 + dice(4 * n + line, 'quantity', 3) AS quantity
FROM range(10800) AS numbers(n), range(1, 5) AS lines(line) WHERE line <= 1 + dice(n, 'lines', 4) ORDER BY n, line;

CREATE TABLE customers_history AS
SELECT n AS customer_id, ['basic', 'plus'][1 + version % 2] AS plan, moment(n + 900 * version, 800) AS valid_from,
  lead(valid_from) OVER (PARTITION BY n ORDER BY version) AS valid_to
FROM range(900) AS numbers(n), range(3) AS versions(version) WHERE version <= dice(n, 'versions', 3) ORDER BY valid_from;

CREATE TABLE daily_stock AS
SELECT DATE '2026-09-01' + CAST(n AS INTEGER) AS day, 'SKU-' || item AS sku, dice(item + 60 * (n // 5), 'stock', 40) AS on_hand
FROM range(30) AS days(n), range(60) AS items(item) ORDER BY n, item;

COMMENT ON TABLE orders IS :comment;
COMMENT ON TABLE payment_webhooks IS :comment;
COMMENT ON TABLE countries IS :comment;
COMMENT ON TABLE order_lines IS :comment;
COMMENT ON TABLE customers_history IS :comment;
COMMENT ON TABLE daily_stock IS :comment;
