package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

const (
	// oldestServer is the first major version with pg_partition_tree and generated columns.
	oldestServer = 12

	connectTimeout = 30 * time.Second
	// patience is how long a cancelled statement, or a goodbye, may take before the connection is just dropped.
	patience = 5 * time.Second
	// commitTimeout bounds a commit, which Ctrl-C does not stop and a lost standby can hold up for ever.
	commitTimeout = 2 * time.Minute
)

// session is one connection. Its queries share a read-only snapshot until a script is run.
type session struct {
	conn *pgconn.PgConn
	// pinned is the server's address, with no password.
	pinned  string
	version int
	// opening is what starts a snapshot, and encoding what each transaction must set first.
	opening, encoding string
}

func (e *Engine) connect(ctx context.Context, source string) (*session, error) {
	public, err := withoutSecrets(source)
	if err != nil {
		return nil, err
	}
	config, err := parseAddress(cmp.Or(e.secret[source], source), public)
	if err != nil {
		return nil, err
	}
	// The driver would send the server these hints to libpq as settings of its own.
	maps.DeleteFunc(config.RuntimeParams, func(name, value string) bool {
		return strings.HasPrefix(name, "keepalives") || name == "sslcompression" ||
			name == "fallback_application_name" || (name == "gssencmode" && value != "require")
	})
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "unreplay")
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: patience}
	}
	s := &session{pinned: public.pinned(config).String()}
	s.opening = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;\n" + settings() + e.lockTimeout
	s.conn, err = pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, explainConnect(ctx, public.String(), config.Password != "", err)
	}
	// Such a database holds any bytes, and would refuse to send those that are not UTF-8.
	if s.conn.ParameterStatus("server_encoding") == "SQL_ASCII" {
		s.encoding = "\nSET LOCAL client_encoding = 'SQL_ASCII';"
	}
	rows, err := s.exec(ctx, "SHOW server_version_num")
	if err == nil {
		number, _ := strconv.Atoi(rows[0][0])
		s.version = number / 10000
		if s.version < oldestServer {
			err = fault.Inputf("the server is PostgreSQL %d, and unreplay needs %d or later", s.version, oldestServer)
		}
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func settings() string { return sqlgen.Render(dialect{}, "settings", struct{}{}) }

// exec sends statements as they are, and returns the last one's rows.
func (s *session) exec(ctx context.Context, sql string) ([]engine.Row, error) {
	results, err := s.conn.Exec(ctx, sql).ReadAll()
	if err != nil || len(results) == 0 {
		return nil, explain(ctx, err)
	}
	var rows []engine.Row
	for _, values := range results[len(results)-1].Rows {
		rows = append(rows, asRow(values))
	}
	return rows, nil
}

func asRow(values [][]byte) engine.Row {
	row := make(engine.Row, len(values))
	for i, value := range values {
		row[i] = string(value)
	}
	return row
}

// idle is the status of a connection that is in no transaction.
const idle = 'I'

// Query implements engine.Reader.
func (s *session) Query(ctx context.Context, sql string) ([]engine.Row, error) {
	if err := s.takeSnapshot(ctx); err != nil {
		return nil, err
	}
	rows, err := s.exec(ctx, sql)
	return rows, fault.As(fault.Unfinished, err) // Only a change can be refused.
}

// takeSnapshot keeps the one that the session has, if any.
func (s *session) takeSnapshot(ctx context.Context) error {
	if s.conn.TxStatus() != idle {
		return nil
	}
	_, err := s.exec(ctx, s.opening+s.encoding)
	return err
}

// rollBack ends any transaction. If it fails, the connection is lost, and the server rolls back.
func (s *session) rollBack(ctx context.Context) {
	if s.conn.TxStatus() != idle {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		_, _ = s.exec(ctx, "ROLLBACK")
	}
}

// transact runs a script. PostgreSQL's DDL is transactional, so setup steps roll back too.
func (s *session) transact(ctx context.Context, script sqlgen.Script) error {
	s.rollBack(ctx)
	defer s.rollBack(ctx)
	begin := "BEGIN ISOLATION LEVEL REPEATABLE READ;\n" + settings() + s.encoding
	if s.canWatchClient(ctx) {
		begin += "\n" + watchClient
	}
	if _, err := s.exec(ctx, begin); err != nil {
		return err
	}
	err := engine.RunSteps(ctx, script, func(step sqlgen.Step) error {
		_, err := s.exec(ctx, step.SQL)
		return err
	})
	if err != nil {
		return err
	}
	progress.Step(ctx, "Commit")
	steady, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	if _, err := s.exec(steady, "COMMIT"); err != nil {
		return fmt.Errorf("%w: %s", engine.ErrCommitUnknown, err.Error())
	}
	return nil
}

// watchClient makes the server stop, and free its locks, soon after the client is killed.
const watchClient = "SET LOCAL client_connection_check_interval = '1s'"

// canWatchClient tries the setting in a transaction of its own, as a server on Windows refuses it.
func (s *session) canWatchClient(ctx context.Context) bool {
	if s.version < 14 {
		return false
	}
	_, err := s.exec(ctx, watchClient+"; SELECT 1")
	return err == nil
}

// Close ends the snapshot, and frees its locks.
func (s *session) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	_ = s.conn.Close(ctx) // Nothing is left uncommitted that should be kept.
	return nil
}
