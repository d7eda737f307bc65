// Package run carries out a Spec: it finds the driver, checks what will be read and written, and returns the result as a value.
package run

import (
	"cmp"
	"context"
	"strings"

	"github.com/unreplay/unreplay/internal/config"
	"github.com/unreplay/unreplay/internal/downstream"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/kafka"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// Runner is what every run is given by the program around it.
type Runner struct {
	// Drivers returns a fresh set of drivers, which keep one table's passwords and its bill.
	Drivers func(spec.Spec) engine.Drivers
	// ShowProgress starts showing the steps of long work, until stop is called.
	ShowProgress func() (step func(string), stop func())
}

// Job is the work on one source, with all its settings.
type Job struct {
	spec.Spec
	runner  Runner
	drivers engine.Drivers
	// chosen, if set, is the source's driver.
	chosen engine.Driver
	// unattended is set for one of several tables: its steps bear its name, and a history that cannot be read does not stop it.
	unattended bool
	// watch, if set, is the run's ledger and webhook.
	watch *Watch
	// finder is shared by the tables of a run.
	finder *downstream.Finder
	// views is set if the table has listed them.
	views *engine.Views
	// other is the source that --against names, once it has been found.
	other *Job
	// topic is the one that --against names, with any password.
	topic kafka.Address
}

// Job returns a job with the spec's own source, if it has one. Any password in that stays with its driver.
func (r Runner) Job(s spec.Spec) (*Job, error) {
	j := &Job{Spec: s, runner: r, drivers: r.Drivers(s), finder: &downstream.Finder{}}
	if keeper, ok := j.driver().(engine.SecretKeeper); ok {
		var err error
		j.Origin.Source, err = keeper.Admit(s.Origin.Source)
		if err != nil {
			return nil, err
		}
	}
	if err := cmp.Or(j.admitOther(), j.admitTopic()); err != nil {
		return nil, err
	}
	return j, nil
}

// Resolve returns the job that an argument means. @NAME is a table of the configuration, with its settings.
// If a configuration was named, its defaults apply to any source.
func (r Runner) Resolve(s spec.Spec, argument string) (*Job, error) {
	name, isName := strings.CutPrefix(argument, "@")
	if !isName && s.Config == "" {
		s.Origin.Source = argument
		return r.Job(s)
	}
	file, err := s.LoadConfig()
	if err != nil {
		return nil, err
	}
	if isName {
		table, err := file.Table(name)
		if err != nil {
			return nil, err
		}
		return r.configure(s, file, table)
	}
	table, err := file.Defaults()
	if err != nil {
		return nil, err
	}
	table.Source = argument
	return r.configure(s, file, table)
}

func (r Runner) configure(s spec.Spec, file *config.File, table config.Table) (*Job, error) {
	s.Origin.Source = table.Source
	driver, unknown := r.Drivers(s).For(table.Source)
	s, err := s.With(file, table, func(setting string) bool { return unknown == nil && driver.Takes(table.Source, setting) })
	if err != nil {
		return nil, err
	}
	j, err := r.Job(s)
	if err != nil {
		return nil, file.Errorf(table.Line, "%w", err)
	}
	return j, nil
}

// driver is nil if none recognizes the source.
func (j *Job) driver() engine.Driver {
	if j.chosen != nil {
		return j.chosen
	}
	driver, _ := j.drivers.For(j.Origin.Source)
	return driver
}

// inputs lists what an audit reads.
func (j *Job) inputs() []string {
	paths := append(j.History.Paths(), j.Origin.Source, cmp.Or(j.ConfigPath, j.Origin.Source), cmp.Or(j.Manifest, j.Origin.Source))
	if other := j.knownOther(); other != nil {
		paths = append(paths, other.Origin.Source, cmp.Or(other.ConfigPath, other.Origin.Source))
	}
	return paths
}

// Work starts the part of a command that can take long, under the timeout and with progress shown. The caller must call done.
func (j *Job) Work(ctx context.Context) (_ context.Context, done func()) {
	ctx, cancel := j.withTimeout(ctx)
	ctx, stop := j.showProgress(ctx)
	return ctx, func() {
		stop()
		cancel()
	}
}

func (j *Job) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if j.Timeout > 0 {
		return context.WithTimeout(ctx, j.Timeout)
	}
	return context.WithCancel(ctx)
}

func (j *Job) showProgress(ctx context.Context) (_ context.Context, stop func()) {
	if j.Quiet {
		return ctx, func() {}
	}
	label := ""
	if j.unattended {
		label = j.Name + ": "
	}
	show, stop := j.runner.ShowProgress()
	return progress.With(ctx, func(step string) { show(label + step) }), stop
}
