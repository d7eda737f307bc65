package spec

import (
	"slices"
	"strings"
)

// FlagGroup is the flags under one heading of a command's help.
type FlagGroup struct {
	Title string
	Names []string
}

// flagGroups is the order of every command's help. A flag that is not here is shown under "More flags", after the first group.
var flagGroups = []FlagGroup{
	{"Common flags", strings.Fields(`table tables exclude key time-column arrival-column delivery-columns last from to measure
		history subscription job dbt as name staging-table plan-file cleaned-file in-place write-config yes format output dry-run help`)},
	{"The repair", strings.Fields("conflicts quarantine-dir quarantine-table quarantine-expiry plain-table")},
	{"Rows that never arrived", strings.Fields(`against against-table against-key against-time-column sequence-column sequence-by
		grace missing-file`)},
	{"Kafka", strings.Fields("kafka-tls kafka-ca kafka-cert kafka-key kafka-sasl kafka-user")},
	{"Which rows", strings.Fields("all changed-since where tz lookback")},
	{"Keys that repeat by design, or may", strings.Fields("diff-column revision-column confidence")},
	{"Expected volume", strings.Fields("baseline expected-daily-rows count-column")},
	{"The pipeline and its history", strings.Fields("project region prometheus consumer-group prometheus-query save-history retention")},
	{"More in the result", strings.Fields("by allowed-lateness samples save")},
	{"Scheduled runs", strings.Fields("fail-on max-age ledger owner notify notify-format")},
	{"Reading the source", strings.Fields("time-format delimiter encoding quote escape null no-header records billing-project")},
}

// Grouped sorts a command's flags into groups, the common ones first, and each name into exactly one.
// A flag that would be alone under a heading goes with those that have none.
func Grouped(names []string) []FlagGroup {
	var groups []FlagGroup
	rest := slices.Clone(names)
	for _, group := range flagGroups {
		members := slices.DeleteFunc(slices.Clone(group.Names), func(name string) bool { return !slices.Contains(rest, name) })
		if len(members) > 1 {
			groups = append(groups, FlagGroup{group.Title, members})
			rest = slices.DeleteFunc(rest, func(name string) bool { return slices.Contains(members, name) })
		}
	}
	if len(rest) == 0 {
		return groups
	}
	return slices.Insert(groups, min(1, len(groups)), FlagGroup{"More flags", rest})
}
