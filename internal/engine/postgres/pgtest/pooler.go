//go:build unix

package pgtest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

// Pooler starts PgBouncer in transaction mode, and returns a URL of a database through it.
// Its connections to the server take turns, so that a client rarely meets the same one twice running.
func (s *Server) Pooler(t testing.TB, database string) string {
	t.Helper()
	port := strconv.Itoa(testenv.FreePort(t))
	users := filepath.Join(s.Folder, "users-"+port)
	config := filepath.Join(s.Folder, "pgbouncer-"+port+".ini")
	for path, text := range map[string]string{
		users: fmt.Sprintf("%q %q\n", User, Password),
		config: fmt.Sprintf(`[databases]
* = host=127.0.0.1 port=%d
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
server_round_robin = 1
`, s.Port, port, users),
	} {
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	process := s.command("pgbouncer", config)
	process.Path = testenv.Program(t, "pgbouncer", "/usr/sbin/pgbouncer")
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = process.Process.Kill() // It may have ended already.
		_ = process.Wait()
	})
	url := strings.Replace(s.URL(database), fmt.Sprintf(":%d/", s.Port), ":"+port+"/", 1)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		conn, err := pgx.Connect(context.Background(), url)
		if err == nil {
			_ = conn.Close(context.Background()) // It has served.
			return url
		}
	}
	t.Fatal("PgBouncer did not start")
	return ""
}
