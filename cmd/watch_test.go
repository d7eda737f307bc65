package cmd

import (
	"context"
	"io"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// RunWatched runs a command, and returns the queries and scripts that DuckDB was given. It does not see the statements
// with which that engine opens a source or takes a quick path.
func RunWatched(ctx context.Context, args []string) (statements []string, err error) {
	a := newApp(nil, io.Discard, io.Discard)
	a.runner.Drivers = func(s spec.Spec) engine.Drivers {
		embedded := a.embedded(s)
		watched := engine.Drivers{
			watchedDatabases{duckdb.Databases{Engine: embedded}, &statements},
			watchedFileSets{duckdb.Files{Engine: embedded}, &statements},
		}
		return append(watched, a.drivers(s)...)
	}
	root := a.rootCommand()
	root.SetArgs(args)
	err = root.ExecuteContext(ctx)
	return statements, err
}

type (
	watchedDatabases struct {
		duckdb.Databases
		statements *[]string
	}
	watchedFileSets struct {
		duckdb.Files
		statements *[]string
	}
)

// The watcher's methods hide those of the same names, which lie one level deeper.
type (
	innerDatabase struct{ engine.Database }
	innerFiles    struct{ engine.Files }

	watchedDatabase struct {
		watcher
		innerDatabase
	}
	watchedFiles struct {
		watcher
		innerFiles
	}
)

func (d watchedDatabases) Open(ctx context.Context, origin audit.Origin, _ audit.Rule) (engine.Reader, error) {
	return d.OpenTable(ctx, origin)
}

func (d watchedDatabases) OpenTable(ctx context.Context, origin audit.Origin) (engine.Database, error) {
	db, err := d.Databases.OpenTable(ctx, origin)
	return watchedDatabase{watcher{db, d.statements}, innerDatabase{db}}, err
}

func (d watchedDatabases) OpenTableToWrite(ctx context.Context, origin audit.Origin) (engine.Writer, error) {
	db, err := d.Databases.OpenTableToWrite(ctx, origin)
	return watchedDatabase{watcher{db, d.statements}, innerDatabase{db}}, err
}

func (d watchedFileSets) Open(ctx context.Context, origin audit.Origin, rule audit.Rule) (engine.Reader, error) {
	files, err := d.OpenFiles(ctx, origin, rule, false)
	return watchedFiles{watcher{files, d.statements}, innerFiles{files}}, err
}

func (d watchedFileSets) OpenToRepair(ctx context.Context, origin audit.Origin, rule audit.Rule) (engine.Files, error) {
	files, err := d.Files.OpenToRepair(ctx, origin, rule)
	return watchedFiles{watcher{files, d.statements}, innerFiles{files}}, err
}

// watcher must pass on each optional interface that DuckDB's readers have, or the run would take another path.
type watcher struct {
	reader     engine.Reader
	statements *[]string
}

func (w watcher) note(statement string) { *w.statements = append(*w.statements, statement) }

func (w watcher) Query(ctx context.Context, sql string) ([]engine.Row, error) {
	w.note(sql)
	return w.reader.Query(ctx, sql)
}

func (w watcher) Run(ctx context.Context, script sqlgen.Script) error {
	for _, step := range script.Steps {
		w.note(step.SQL)
	}
	return w.reader.(engine.Runner).Run(ctx, script)
}

func (w watcher) Survey(ctx context.Context, source *sqlgen.Source, parts []sqlgen.Part) ([]engine.Row, bool, error) {
	rows, suited, err := w.reader.(engine.Surveyor).Survey(ctx, source, parts)
	if suited {
		w.note("-- The survey takes the quick path.")
	}
	return rows, suited, err
}

func (w watcher) Fill(ctx context.Context, source *sqlgen.Source, days sqlgen.Days) error {
	sparse, ok := w.reader.(engine.Sparse)
	if !ok {
		return nil
	}
	w.note("-- The other payloads are loaded.")
	return sparse.Fill(ctx, source, days)
}

func (w watcher) Keys(ctx context.Context) (engine.Keys, error) { return engine.KeysOf(ctx, w.reader) }
