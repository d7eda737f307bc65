package run

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/unreplay/unreplay/internal/config"
	"github.com/unreplay/unreplay/internal/discover"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/spec"
)

// Draft proposes a configuration for the job's table, to be written to path. That is - for standard output.
func (j *Job) Draft(ctx context.Context, name, path string) (draft config.Draft, err error) {
	if path != "-" && safefile.Exists(path) {
		return draft, fault.Inputf("%s already exists; add --output - to print an entry that you can paste into it, or name another file", path)
	}
	if j.Origin.Source == fileset.Stdin {
		return draft, fault.Inputf("standard input cannot be read again; save it to a file and name that")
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
	draft.Name = cmp.Or(name, j.shortName(request.Input.Name), "events")
	draft.Source = spec.RelativeTo(path, j.Origin.Source)
	draft.PasswordAdvice = j.driver().About().PasswordAdvice
	// The rule is written apart, and the rest of these are not the table's. A Prometheus address is written without its password.
	draft.Settings = j.ForConfig(path, "key", "time-column", "delivery-columns", "arrival-column",
		"output", "config", "quiet", "color", "now", "dry-run", "prometheus")
	if past.prometheus != "" {
		draft.Settings = append(draft.Settings, config.Setting{Key: "prometheus", Values: []string{past.prometheus}})
	}

	ctx, done := j.Work(ctx)
	defer done()
	draft.Proposal, err = discover.Propose(ctx, discover.Request{
		Name: draft.Name, Driver: j.driver(), Audit: request,
		KeyGiven: j.Has("key"), TimeGiven: j.Has("time-column"), DeliveryGiven: j.Has("delivery-columns", "arrival-column"),
	})
	return draft, err
}

// shortName leaves out a file's folder and extension, or a table's usual schema.
func (j *Job) shortName(name string) string {
	if _, onFiles := j.driver().(engine.FilesDriver); onFiles {
		name, _, _ = strings.Cut(strings.TrimLeft(filepath.Base(name), "*."), ".")
	}
	return strings.TrimPrefix(name, "public.")
}
