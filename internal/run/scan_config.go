package run

import (
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/config"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/spec"
)

// Draft is a configuration for the scanned tables. Those that were not checked are comments.
func (s *Scan) Draft(tables []audit.Table) (config.Draft, error) {
	path := s.options.WriteConfig
	draft := config.Draft{PasswordAdvice: s.driver().About().PasswordAdvice}
	// A range goes with each table, as one with no time column can have none.
	ranges := []string{"from", "to", "last", "changed-since"}
	// The webhook is a secret, and a table with no time column can have no age.
	notKept := []string{"format", "output", "save", "config", "quiet", "color", "now", "notify", "max-age"}
	draft.Defaults = s.ForConfig(path, slices.Concat(ranges, notKept)...)
	if s.driver().Takes(s.Origin.Source, "table") {
		draft.Source = spec.RelativeTo(path, s.Origin.Source)
	}
	checked := 0
	for _, table := range tables {
		entry := config.DraftTable{Name: table.Name, Audit: table, Trial: describeTrial(table.Totals), LeftOut: table.Error}
		if table.Status == audit.StatusUnchecked {
			entry.LeftOut = table.Skipped[0].Reason + "."
		}
		if entry.LeftOut == "" {
			checked++
		}
		if draft.Source == "" {
			entry.Source = spec.RelativeTo(path, table.Source)
		} else {
			entry.Settings = []config.Setting{{Key: "table", Values: []string{table.Table}}}
		}
		for _, name := range ranges {
			if s.Has(name) && !table.RequestedRange.IsWhole() {
				entry.Settings = append(entry.Settings, config.Setting{Key: strings.ReplaceAll(name, "-", "_"), Values: s.Written(name)})
			}
		}
		if s.MaxAge > 0 && table.TimeColumn != "" {
			entry.Settings = append(entry.Settings, config.Setting{Key: "max_age", Values: s.Written("max-age")})
		}
		// Under a condition, the rows that it leaves out would seem to be missing.
		if m := table.Missing; m != nil && table.Where == "" {
			entry.Settings = append(entry.Settings, config.Setting{Key: "sequence_column", Values: []string{m.SequenceColumn}},
				config.Setting{Key: "sequence_by", Values: m.SequenceBy, Listed: true})
		}
		draft.Tables = append(draft.Tables, entry)
	}
	if checked == 0 {
		return draft, fault.Inputf("%s was not written, as no table could be checked", path)
	}
	return draft, nil
}
