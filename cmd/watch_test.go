package cmd

import (
	"context"
	"io"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// RunWatched runs a command, and returns the queries and scripts that DuckDB was given. It does not see the statements
// with which that engine opens a source or takes a quick path.
func RunWatched(ctx context.Context, args []string) (statements []string, err error) {
	a := &app{args: args, stdout: io.Discard, stderr: io.Discard}
	a.watchEmbedded = func(opener engine.Opener) engine.Opener { return watchedOpener{opener, &statements} }
	root := a.rootCommand()
	root.SetArgs(args)
	err = root.ExecuteContext(ctx)
	return statements, err
}

type watchedOpener struct {
	opener     engine.Opener
	statements *[]string
}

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

func (o watchedOpener) OpenTable(ctx context.Context, origin audit.Origin) (engine.Database, error) {
	db, err := o.opener.OpenTable(ctx, origin)
	return watchedDatabase{watcher{db, o.statements}, innerDatabase{db}}, err
}

func (o watchedOpener) OpenTableToWrite(ctx context.Context, origin audit.Origin) (engine.Writer, error) {
	db, err := o.opener.OpenTableToWrite(ctx, origin)
	return watchedDatabase{watcher{db, o.statements}, innerDatabase{db}}, err
}

func (o watchedOpener) OpenFiles(ctx context.Context, origin audit.Origin, rule audit.Rule, repair bool) (engine.Files, error) {
	files, err := o.opener.OpenFiles(ctx, origin, rule, repair)
	return watchedFiles{watcher{files, o.statements}, innerFiles{files}}, err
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
