package clickhouse

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"reflect"
	"strconv"
	"time"

	ch "github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// session is a connection, and the settings that go with each of its statements.
type session struct {
	address  address
	options  ch.Options
	conn     ch.Conn
	settings ch.Settings
	// queryEnd is added to each query.
	queryEnd string
	// isReadOnly is set if the user's profile allows no change to a table, and areSettingsFixed if none to a setting either.
	isReadOnly, areSettingsFixed bool
}

// connect opens a session that cannot change anything, unless it is to write.
func (e *Engine) connect(ctx context.Context, source string, toWrite bool) (*session, error) {
	a, _, err := readAddress(source)
	if err != nil {
		return nil, err
	}
	s := &session{address: a}
	if s.options, err = e.options(a); err != nil {
		return nil, err
	}
	if s.conn, err = s.dial(); err != nil {
		return nil, err
	}
	if err := s.pinSettings(ctx, toWrite); err != nil {
		_ = s.Close() // The first error says more.
		return nil, err
	}
	return s, nil
}

func (s *session) dial() (ch.Conn, error) {
	options := s.options
	return ch.Open(&options)
}

func (s *session) Close() error { return s.conn.Close() }

// statement gives a statement its id and its settings. It hides any deadline, which the client would turn into a
// setting that a read-only user may not change.
func (s *session) statement(ctx context.Context, id string, extra ch.Settings) context.Context {
	settings := ch.Settings{}
	maps.Copy(settings, s.settings)
	maps.Copy(settings, extra)
	return ch.Context(withoutDeadline{ctx}, ch.WithQueryID(id), ch.WithSettings(settings))
}

type withoutDeadline struct{ context.Context } //nolint:containedctx // It is a context.

func (withoutDeadline) Deadline() (time.Time, bool) { return time.Time{}, false }

// Query implements engine.Querier.
func (s *session) Query(ctx context.Context, sql string) (rows []engine.Row, err error) {
	err = s.Stream(ctx, sql, func(row engine.Row) error {
		rows = append(rows, row)
		return nil
	})
	return rows, err
}

// Stream implements engine.Streamer.
func (s *session) Stream(ctx context.Context, sql string, each func(engine.Row) error) error {
	id := "unreplay-" + rand.Text()
	running, cancel := context.WithCancel(ctx)
	defer cancel()
	var rows driver.Rows
	// Over HTTP, the client greets the server under the query's own id, which may not yet be free again.
	err := whileBusy(ctx, func() (busy bool, err error) {
		if rows, err = s.conn.Query(s.statement(running, id, nil), sql+s.queryEnd); err != nil {
			err = s.failed(ctx, id, err)
		}
		return codeOf(err) == codeAlreadyRunning, err
	})
	if err != nil {
		return err
	}
	defer rows.Close()
	var values []any
	for _, column := range rows.ColumnTypes() {
		values = append(values, newValue(column.ScanType()))
	}
	for rows.Next() {
		for _, value := range values {
			reflect.ValueOf(value).Elem().SetZero() // A NULL leaves its target as it was.
		}
		err := rows.Scan(values...)
		if err == nil {
			err = each(textsOf(values))
		}
		if err != nil {
			cancel()
			s.kill(ctx, id)
			return err
		}
	}
	return s.failed(ctx, id, rows.Err())
}

func newValue(kind reflect.Type) any {
	if kind == nil {
		return new(any)
	}
	return reflect.New(kind).Interface()
}

func textsOf(values []any) engine.Row {
	row := make(engine.Row, len(values))
	for i, value := range values {
		row[i] = textOf(value)
	}
	return row
}

func textOf(value any) string {
	reflected := reflect.ValueOf(value)
	if value == nil || (reflected.Kind() == reflect.Pointer && reflected.IsNil()) {
		return ""
	}
	switch typed := value.(type) {
	case *ch.Variant:
		return textOf(typed.Any())
	case float64:
		return strconv.FormatFloat(typed, 'f', -1, 64)
	case fmt.Stringer:
		return typed.String()
	}
	if reflected.Kind() == reflect.Pointer {
		return textOf(reflected.Elem().Interface())
	}
	// A wide integer spells itself only through a pointer.
	pointer := reflect.New(reflected.Type())
	pointer.Elem().Set(reflected)
	if stringer, ok := pointer.Interface().(fmt.Stringer); ok {
		return stringer.String()
	}
	return fmt.Sprint(value)
}

// failed explains a statement's error. If that is a cancellation, it stops the statement in the server too.
func (s *session) failed(ctx context.Context, id string, err error) error {
	if ctx.Err() != nil {
		s.kill(ctx, id)
		return ctx.Err()
	}
	return s.explain(err)
}

// kill needs a connection of its own. It is only a courtesy, as the server also stops most queries whose client has gone.
func (s *session) kill(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if conn, err := s.dial(); err == nil {
		_ = conn.Exec(withoutDeadline{ctx}, render("kill_query", literal(id)))
		_ = conn.Close()
	}
}

func render(name string, data any) string { return sqlgen.Render(dialect{}, name, data) }
