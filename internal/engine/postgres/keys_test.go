//go:build unix

package postgres_test

import (
	"testing"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func TestCatalogKeys(t *testing.T) {
	onServer(t, map[string]func(*user){
		"a generated key proves nothing": func(u *user) {
			for _, id := range []string{"serial", "bigint GENERATED ALWAYS AS IDENTITY", "uuid DEFAULT gen_random_uuid()"} {
				u.Do("DROP TABLE IF EXISTS orders", "CREATE TABLE orders (id "+id+" PRIMARY KEY, order_ref text, loaded_at date)",
					"INSERT INTO orders (order_ref, loaded_at) VALUES ('a', '2026-09-07'), ('b', '2026-09-07'), ('a', '2026-09-08')")
				clitest.Run(u, "audit", u.URL, "--table", "orders", "--key", "id").Want(0, "The key proves nothing").Without("CLEAN")
				clitest.Run(u, "init", u.URL, "--table", "orders", "--output", "-").
					Want(0, "key: [order_ref]", "delivery_columns: [loaded_at, id]", "1 copy")
			}
		},
		"a composite key tells lines apart": func(u *user) {
			u.Do("CREATE TABLE lines (order_id int, n int, sku text, PRIMARY KEY (order_id, n) INCLUDE (sku))",
				"INSERT INTO lines SELECT o, n, 'pen' FROM generate_series(1, 9) AS o, generate_series(1, 3) AS n")
			clitest.Run(u, "init", u.URL, "--table", "lines", "--output", "-").Want(0, "key: [order_id, \"n\"]", "0 conflicts")
			clitest.Run(u, "audit", u.URL, "--table", "lines", "--key", "order_id").Want(1,
				"--key order_id,n").Without("look like revisions")
		},
	})
}
