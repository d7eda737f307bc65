package cmd

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/bigquery"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/engine/postgres"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileset"
)

func (a *app) embedded() duckdb.Engine {
	return duckdb.Engine{MemoryLimit: uint64(a.memoryLimit.bytes), Stdin: a.stdin}
}

// engines picks the engine for each source. It is the one place where that is done.
type engines struct{ *app }

func (e engines) of(origin audit.Origin) engine.Opener {
	if isBigQuery(origin.Source) {
		return &e.bigquery
	} else if postgres.IsAddress(origin.Source) {
		return &e.postgres
	}
	if e.watchEmbedded != nil {
		return e.watchEmbedded(e.embedded())
	}
	return e.embedded()
}

func (e engines) OpenTable(ctx context.Context, origin audit.Origin) (engine.Database, error) {
	return e.of(origin).OpenTable(ctx, origin)
}

func (e engines) OpenTableToWrite(ctx context.Context, origin audit.Origin) (engine.Writer, error) {
	return e.of(origin).OpenTableToWrite(ctx, origin)
}

func (e engines) OpenFiles(ctx context.Context, origin audit.Origin, rule audit.Rule, forRepair bool) (engine.Files, error) {
	return e.of(origin).OpenFiles(ctx, origin, rule, forRepair)
}

// open opens a source read-only.
func (a *app) open(ctx context.Context, in audit.Input) (engine.Reader, error) {
	if isDatabase(in.Origin.Source) {
		return engines{a}.OpenTable(ctx, in.Origin)
	}
	return engines{a}.OpenFiles(ctx, in.Origin, in.Rule, false)
}

// billed returns what the run has cost, or nil for a source that costs nothing.
func (a *app) billed(source string) *int64 {
	if isBigQuery(source) {
		return new(a.bigquery.Billed())
	}
	return nil
}

func isBigQuery(source string) bool { return strings.HasPrefix(source, bigquery.Scheme) }

// projectOf is the Google Cloud project that a source names, or "".
func projectOf(source string) string {
	if name, err := bigquery.ParseName(source); isBigQuery(source) && err == nil {
		return name.Project
	}
	return ""
}

func isDatabase(source string) bool {
	return isBigQuery(source) || postgres.IsAddress(source) || duckdb.IsDatabase(source) ||
		slices.Contains([]string{".duckdb", ".ddb", ".db"}, strings.ToLower(filepath.Ext(source)))
}

// admit takes any password out of a PostgreSQL URL, and leaves it with the engine.
func (a *app) admit(source string) (string, error) {
	if postgres.IsAddress(source) {
		return a.postgres.Admit(source)
	}
	return source, nil
}

// checkEngineLinked refuses a source whose engine is not in this build.
func checkEngineLinked(source string) error {
	if isBigQuery(source) || postgres.IsAddress(source) {
		return nil
	}
	return duckdb.CheckLinked()
}

// describeSource checks that the source exists and suits the flags, and gives it a name. Only then may it be shown.
func describeSource(in *audit.Input) error {
	source := in.Origin.Source
	if !isUnderstood(source) {
		return unknownSource(source)
	}
	if isBigQuery(source) {
		name, err := bigquery.ParseName(source)
		if in.Name = name.Table; err == nil && in.Origin.Table != "" {
			return fault.Inputf("%s already names its table; leave out --table", source)
		}
		return err
	}
	if in.Origin.BillingProject != "" {
		return fault.Inputf("--billing-project is for a %s source; leave it out", bigquery.Scheme)
	}
	if postgres.IsAddress(source) {
		in.Name = in.Origin.Table
		return nil
	}
	if err := duckdb.CheckLinked(); err != nil {
		return err
	}
	if isDatabase(source) {
		in.Name = in.Origin.Table
		if _, err := os.Stat(source); err != nil {
			return fileset.Missing(source, err)
		}
		return nil
	}
	if in.Origin.Table != "" {
		return fault.Inputf("--table is for a database, and %s is not one; leave it out", source)
	}
	if source == fileset.Stdin {
		in.Name = fileset.StdinName
		return nil
	}
	set, err := fileset.Expand(source)
	if err != nil {
		return err
	}
	in.Name, in.CleanedFile = filepath.Base(source), suggestCleanedFile(source, set)
	if len(set.Files) > 1 || set.Files[0].Path != source {
		in.Name = filepath.Clean(source)
	}
	return nil
}

// suggestCleanedFile names a file in the working folder, or above it if the source would take that in.
func suggestCleanedFile(source string, set fileset.Set) string {
	first := set.Files[0].Path
	name := "cleaned" + fileset.Ext(first)
	if first == source {
		name = strings.TrimSuffix(filepath.Base(first), fileset.Ext(first)) + "." + name
	}
	if fileset.Covers(source, name) {
		return filepath.Join("..", name)
	}
	return name
}
