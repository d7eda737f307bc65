//go:build unix

// Package pgtest starts throwaway PostgreSQL servers on loopback for tests.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

// The superuser of every server.
const (
	User     = "admin"
	Password = "hunter2-not-to-be-shown"
)

// Server is a running PostgreSQL. It is stopped and deleted when the test that started it ends.
type Server struct {
	Port int
	// Folder holds the data folder, and the log.
	Folder string

	t        testing.TB
	programs string
	// owner is who the server runs as. It is nil unless the test runs as root, which PostgreSQL refuses.
	owner     *syscall.Credential
	settings  []string
	process   *exec.Cmd
	databases atomic.Int64
}

// Start makes a server with settings such as "fsync=on". It uses the first initdb on the PATH, or else Debian's newest.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := prepare(t, settings)
	password := filepath.Join(s.Folder, "password")
	if err := os.WriteFile(password, []byte(Password), 0o644); err != nil {
		t.Fatal(err)
	}
	s.Run("initdb", "-D", s.data(), "-U", User, "--pwfile", password, "--auth", "scram-sha-256", "-E", "UTF8", "--no-locale", "--no-sync")
	s.Restart()
	return s
}

// Replica makes a read replica of the server as it is now.
func (s *Server) Replica(t testing.TB) *Server {
	t.Helper()
	replica := prepare(t, s.settings)
	replica.Run("pg_basebackup", "-D", replica.data(), "-d", s.URL("postgres"), "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	replica.Restart()
	return replica
}

func prepare(t testing.TB, settings []string) *Server {
	t.Helper()
	initdb, err := filepath.EvalSymlinks(testenv.Program(t, "initdb", "/usr/lib/postgresql/*/bin/initdb"))
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, programs: filepath.Dir(initdb), Port: testenv.FreePort(t), settings: settings}
	// The test's own temporary folder is closed to other users.
	s.Folder, err = os.MkdirTemp("", "unreplay-pgtest-") //nolint:usetesting // As above.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Crash()
		_ = os.RemoveAll(s.Folder) // It is only temporary.
	})
	if os.Geteuid() == 0 {
		nobody, err := user.Lookup("nobody")
		if err != nil {
			t.Fatal(err)
		}
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		s.owner = (&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)})
		if os.Chown(s.Folder, uid, gid) != nil {
			t.Fatalf("cannot give %s to nobody", s.Folder)
		}
	}
	return s
}

func (s *Server) data() string { return filepath.Join(s.Folder, "data") }

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.programs, program), args...)
	command.Dir = s.Folder
	command.Env = []string{"LC_ALL=C", "PATH=" + os.Getenv("PATH")}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner}
	return command
}

// Run runs one of the server's own programs, which must succeed.
func (s *Server) Run(program string, args ...string) {
	s.t.Helper()
	if output, err := s.command(program, args...).CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// Program is the path of one of the server's own programs, such as psql.
func (s *Server) Program(name string) string { return filepath.Join(s.programs, name) }

// Restart starts a server that is not running, and waits until it has recovered.
func (s *Server) Restart() {
	s.t.Helper()
	args := []string{"-D", s.data(), "-p", strconv.Itoa(s.Port)}
	for _, setting := range append([]string{"listen_addresses=127.0.0.1", "unix_socket_directories=", "fsync=off", "wal_level=logical"},
		s.settings...) {
		args = append(args, "-c", setting)
	}
	log, err := os.Create(filepath.Join(s.Folder, "log"))
	if err != nil {
		s.t.Fatal(err)
	}
	defer log.Close()
	s.process = s.command("postgres", args...)
	s.process.Stdout, s.process.Stderr = log, log
	if err := s.process.Start(); err != nil {
		s.t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := pgx.Connect(context.Background(), s.URL("postgres")); err == nil {
			_ = conn.Close(context.Background()) // It has served.
			return
		}
	}
	text, _ := os.ReadFile(log.Name())
	s.t.Fatalf("PostgreSQL did not start:\n%s", text)
}

// Crash stops the server with no checkpoint and no rollback, so that Restart must recover from its log.
func (s *Server) Crash() {
	if s.process != nil {
		_ = s.process.Process.Signal(syscall.SIGQUIT) // It may have ended already.
		_ = s.process.Wait()
		s.process = nil
	}
}

// URL connects to a database as the superuser, with the password.
func (s *Server) URL(database string) string {
	return fmt.Sprintf("postgres://%s:%s@127.0.0.1:%d/%s?sslmode=disable", User, Password, s.Port, database)
}

// Database is a database of its own, and a connection to it.
type Database struct {
	*pgx.Conn
	Name, URL string
	t         testing.TB
}

// NewDatabase makes an empty database, and runs statements in it.
func (s *Server) NewDatabase(t testing.TB, statements ...string) Database {
	t.Helper()
	name := fmt.Sprintf("db%d", s.databases.Add(1))
	admin := s.Connect(t, "postgres")
	admin.Do("CREATE DATABASE " + name)
	_ = admin.Close(t.Context()) // It has served.
	db := s.Connect(t, name)
	db.Do(statements...)
	return db
}

// Connect opens another connection, until the test ends.
func (s *Server) Connect(t testing.TB, database string) Database {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), s.URL(database))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return Database{conn, database, s.URL(database), t}
}

// Do runs statements that must succeed, and returns the last one's rows: values joined by spaces, and rows by commas.
func (db Database) Do(statements ...string) string {
	db.t.Helper()
	var rows []string
	for _, statement := range statements {
		results, err := db.PgConn().Exec(db.t.Context(), statement).ReadAll()
		if err != nil {
			db.t.Fatalf("%.300s: %v", statement, err)
		}
		rows = nil
		for _, result := range results[max(0, len(results)-1):] {
			for _, row := range result.Rows {
				values := make([]string, len(row))
				for i, value := range row {
					values[i] = string(value)
				}
				rows = append(rows, strings.Join(values, " "))
			}
		}
	}
	return strings.Join(rows, ", ")
}
