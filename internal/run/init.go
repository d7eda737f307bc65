package run

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/config"
	"github.com/unreplay/unreplay/internal/discover"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Draft proposes a configuration for the job's table, to be written to path. That is - for standard output.
func (j *Job) Draft(ctx context.Context, name, path string) (draft config.Draft, err error) {
	if path != "-" && safefile.Exists(path) {
		return draft, fault.Inputf("%s already exists; add --output - to print an entry that you can paste into it, or name another file", path)
	}
	if j.Origin.Source == fileset.Stdin {
		return draft, errStdinOnce
	}
	if path != "-" {
		if err := j.CheckOutputs(ctx, j.inputs(), Output{"--output", path}); err != nil {
			return draft, err
		}
	}
	request, past, err := j.request()
	if err != nil {
		return draft, err
	}
	table := config.DraftTable{Name: cmp.Or(name, j.shortName(request.Input.Name), "events"), Source: spec.RelativeTo(path, j.Origin.Source)}
	// The rule is written apart, and the rest of these are not the table's. A Prometheus address is written without its password.
	table.Settings = j.ForConfig(path, "key", "time-column", "delivery-columns", "arrival-column", "where",
		"output", "config", "quiet", "color", "now", "dry-run", "prometheus")
	if past.prometheus != "" {
		table.Settings = append(table.Settings, config.Setting{Key: "prometheus", Values: []string{past.prometheus}})
	}

	ctx, done := j.Work(ctx)
	defer done()
	inference := j.inference(request)
	result, err := discover.Infer(ctx, inference)
	if err != nil {
		return draft, err
	}
	table.Audit = result.Audit
	table.Trial = describeTrial(result.Audit.Totals)
	if inference.SampleOnly {
		table.Trial = "Only its first rows were looked at, as a query would be billed."
	}
	return config.Draft{PasswordAdvice: j.driver().About().PasswordAdvice, Tables: []config.DraftTable{table}}, nil
}

// inference keeps the parts of the rule that the user gave, and runs no query that would be billed.
func (j *Job) inference(request collect.Request) discover.Request {
	return discover.Request{
		Name: j.shortName(request.Input.Name), Driver: j.driver(), Audit: request, SampleOnly: j.billed() != nil,
		KeyGiven: j.Has("key"), TimeGiven: j.Has("time-column"), DeliveryGiven: j.Has("delivery-columns", "arrival-column"),
	}
}

func describeTrial(n audit.Totals) string {
	return fmt.Sprintf("With these, %s have %s, %s and %s.", words.Rows(n.Rows), words.Count(n.DistinctKeys, "key", "keys"),
		words.Copies(n.Copies), words.Count(n.ConflictingKeys, "conflict", "conflicts"))
}

// suggestKey adds to the error for a missing default key what the table's key seems to be, and the command that uses it.
func (j *Job) suggestKey(ctx context.Context, request collect.Request, missing error) error {
	result, err := discover.Infer(ctx, j.inference(request))
	if err != nil || result.Unchecked != "" {
		return missing
	}
	evidence := result.Audit.Inferred.Evidence[0]
	if len(result.Audit.Key) > 1 {
		evidence = "It looks as if " + strings.Join(result.Audit.Key, " + ") + " identify a row."
	}
	return fmt.Errorf("%w %s Try: %s", missing, evidence, result.Audit.Command)
}

// shortName leaves out a file's folder and extension, or a table's usual schema.
func (j *Job) shortName(name string) string {
	if _, onFiles := j.driver().(engine.FilesDriver); onFiles {
		name, _, _ = strings.Cut(strings.TrimLeft(filepath.Base(name), "*."), ".")
	}
	return strings.TrimPrefix(name, "public.")
}
