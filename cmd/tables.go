package cmd

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/config"
	"github.com/unreplay/unreplay/internal/engine/bigquery"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/words"
)

// tableRun is one table of the configuration, with flags and engines of its own.
type tableRun struct {
	*app
	flags  *auditFlags
	source string
	// ownCap is set if the table has a max_bytes_billed of its own.
	ownCap bool
}

// newTableRun reads the command line again into fresh flags, and adds the table's settings.
func (a *app) newTableRun(checks audit.Checks, file *config.File, name string) (run tableRun, err error) {
	table, err := file.Table(name)
	if err != nil {
		return run, err
	}
	has := func(key string) bool {
		return slices.ContainsFunc(table.Own, func(s config.Setting) bool { return s.Key == key })
	}
	if has("count_column") && checks == audit.AllChecks {
		checks = audit.VolumeOnly
	}
	command := &cobra.Command{FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}}
	run = tableRun{app: &app{stdin: a.stdin, stdout: a.stdout, stderr: a.stderr, started: true}, ownCap: has("max_bytes_billed")}
	run.addRunFlags(command)
	run.flags = addAuditFlags(command, checks)
	if err := command.ParseFlags(a.args); err != nil {
		return run, err
	}
	table.Source = file.Beside(table.Source)
	if run.source, err = run.configure(run.flags.request, file, table); err != nil {
		return run, err
	}
	if err := run.flags.request.check(); err != nil {
		return run, file.Errorf(table.Line, "%s: %w", name, err)
	}
	run.flags.request.history.unattended = true
	return run, nil
}

// auditAll audits every table of the configuration. A mistake in the file stops it before any work, and a table that fails stops no other.
func (a *app) auditAll(ctx context.Context, f *auditFlags) error {
	file, err := a.loadConfig()
	if err != nil {
		return err
	}
	var runs []tableRun
	inputs, outputs := []string{file.Path}, []output(nil)
	for _, name := range file.Names() {
		run, err := a.newTableRun(f.request.checks, file, name)
		if err != nil {
			return err
		}
		runs, inputs, outputs = append(runs, run), append(inputs, run.flags.request.inputs(run.source)...), append(outputs, run.flags.request.history.output())
	}
	defaults, _ := file.Defaults() // Each table has read them.
	if _, err := a.configure(f.request, file, defaults); err != nil {
		return err
	}
	if f.request.dryRun {
		return fault.Inputf("--dry-run prices one table; name it, as in %s", words.Command("unreplay", "audit", "@"+file.Names()[0], "--dry-run"))
	}
	if err := a.checkAuditOutputs(ctx, f, inputs, outputs...); err != nil {
		return err
	}
	var tables []audit.Table
	var unfinished []string
	var billed int64
	for _, run := range runs {
		table, err := run.auditWithin(ctx, a.maxBytesBilled.bytes, billed)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if tables, billed = append(tables, table), billed+run.bigquery.Billed(); err != nil {
			unfinished = append(unfinished, table.Name)
		}
	}
	if err := a.writeAudit(f, tables); err != nil || len(unfinished) == 0 {
		return err
	}
	return fmt.Errorf("%s of %d could not be finished: %s", words.Count(int64(len(unfinished)), "table", "tables"), len(tables), words.List(unfinished, 10))
}

// auditWithin audits the table with what is left of the run's cap, which is 0 if none was given. It always returns an entry.
func (r tableRun) auditWithin(ctx context.Context, runCap, billed int64) (audit.Table, error) {
	// The default cap gives way to a table's own. A cap of 0 would mean the default.
	left := max(1, cmp.Or(runCap, bigquery.DefaultMaxBytesBilled)-billed)
	if !r.ownCap || (runCap > 0 && left < r.bigquery.MaxBytesBilled) {
		r.bigquery.MaxBytesBilled = left
	}
	r.progressLabel = r.flags.request.name + ": "
	table, err := r.auditOne(ctx, r.flags, r.source, nil)
	if table.Status == "" {
		_, message := r.judge(ctx, err)
		origin := audit.Origin{Source: shownSource(r.source), Table: r.flags.request.origin.Table}
		table = failedTable(audit.Input{Name: r.flags.request.name, Origin: origin}, message)
	}
	return table, err
}
