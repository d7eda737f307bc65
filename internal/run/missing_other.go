package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/spec"
)

// comparesKeys reports that --against names another source's keys.
func (j *Job) comparesKeys() bool { return j.Against != "" && !j.IsAgainstTopic() }

func (j *Job) isAgainstName() bool { return strings.HasPrefix(j.Against, "@") }

// admitOther leaves the password of --against with the other source's driver, so that nothing can show or save it.
func (j *Job) admitOther() error {
	if !j.comparesKeys() || j.isAgainstName() {
		return nil
	}
	other, err := j.findOther()
	if err == nil {
		j.Against = other.shownSource()
	}
	return err
}

// findOther returns the other source with its settings.
func (j *Job) findOther() (other *Job, err error) {
	if j.other != nil {
		return j.other, nil
	}
	if j.isAgainstName() {
		other, err = j.runner.Resolve(j.otherSpec(), j.Against)
	} else {
		other, err = j.plainOther()
	}
	if err != nil {
		return nil, fmt.Errorf("--against: %w", err)
	}
	other.Origin.Table = cmp.Or(j.AgainstTable, other.Origin.Table)
	other.Rule.TimeColumn = cmp.Or(j.AgainstTimeColumn, other.Rule.TimeColumn)
	if len(j.AgainstKey) > 0 {
		other.Rule.Key = j.AgainstKey
	}
	// One driver keeps one bill, and so holds both sides to one cap.
	ours, theirs := j.driver(), other.driver()
	if _, isBilled := ours.(engine.Billing); isBilled && theirs != nil && theirs.About().Name == ours.About().Name {
		other.chosen = ours
	}
	j.other = other
	return other, nil
}

// knownOther is nil if there is no other source, or it cannot be found. The comparison will then say why.
func (j *Job) knownOther() *Job {
	if !j.comparesKeys() {
		return nil
	}
	other, _ := j.findOther()
	if other == nil || other.driver() == nil {
		return nil
	}
	return other
}

// otherSpec has only the settings of the whole run.
func (j *Job) otherSpec() spec.Spec {
	s := spec.New()
	s.Command = spec.Missing
	s.Config = cmp.Or(j.ConfigPath, j.Config)
	s.Rule.TZ = j.Rule.TZ
	for _, name := range []string{"endpoint", "memory-limit", "max-bytes-billed"} {
		for _, value := range j.Written(name) {
			_ = s.Setting(name).Set(value) // It has been read once already.
		}
	}
	_ = s.Setting("against").Set("") // What the other is itself compared with is no matter. Any text is taken.
	return s
}

// plainOther has the table's own settings, as far as they suit it.
func (j *Job) plainOther() (*Job, error) {
	s := j.otherSpec()
	s.Origin.Source = j.Against
	s.Rule = comparedRule(j.Rule)
	other, err := j.runner.Job(s)
	if err != nil || other.driver() == nil {
		return other, err
	}
	_, oursAreFiles := j.driver().(engine.FilesDriver)
	_, theirsAreFiles := other.driver().(engine.FilesDriver)
	source := other.Origin.Source
	// How a file is written says nothing of a file of another kind.
	if theirsAreFiles && (!oursAreFiles || strings.EqualFold(fileset.Ext(source), fileset.Ext(j.Origin.Source))) {
		other.Origin = j.Origin
		other.Origin.Source, other.Origin.Table = source, ""
	}
	other.Origin.BillingProject = j.Origin.BillingProject
	if other.driver().Takes(source, "table") {
		other.Origin.Table = j.Origin.Table
	}
	return other, nil
}

// comparedRule is the part of a rule that a comparison of keys reads.
func comparedRule(rule audit.Rule) audit.Rule {
	return audit.Rule{Key: rule.Key, TimeColumn: rule.TimeColumn, TimeFormat: rule.TimeFormat, TZ: cmp.Or(rule.TZ, "UTC"),
		Where: rule.Where, Nulls: rule.Nulls}
}

// otherTakes reports that a setting which does not suit the table is of use to the other source.
func (j *Job) otherTakes(setting string) bool {
	other := j.knownOther()
	return other != nil && !j.isAgainstName() && setting != "table" && other.driver().Takes(other.Origin.Source, setting)
}

// defaultDays is how far back to read if no range is given, or 0 for the whole table.
func (j *Job) defaultDays() int {
	days := j.driver().About().DefaultDays
	if other := j.knownOther(); other != nil && j.Command == spec.Missing {
		return cmp.Or(days, other.driver().About().DefaultDays)
	}
	return days
}

// otherFlags are what only the other source needs of a command that audits the table again.
func (j *Job) otherFlags(table *audit.Table) []string {
	var flags flagList
	if j.isAgainstName() {
		flags.add("--config", cmp.Or(j.ConfigPath, j.Config))
	} else if j.comparesKeys() && !slices.Contains(table.Args, "--time-format") {
		flags.add("--time-format", j.Rule.TimeFormat)
	}
	return flags
}

var otherFlagNames = strings.NewReplacer("--table", "--against-table", "--key", "--against-key", "--time-column", "--against-time-column")

// aboutOther says that an error is the other source's, and names the flags that would mend it there.
func aboutOther(err error) error {
	if fault.KindOf(err) == fault.Input {
		return fault.Inputf("the other source: %s", otherFlagNames.Replace(err.Error()))
	}
	return fmt.Errorf("the other source could not be read, so nothing was compared: %w", err)
}
