package cmd

import (
	"slices"

	"github.com/spf13/pflag"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileset"
)

// dialectFlags say how a text file is written, and for which kinds of file.
var dialectFlags = []struct {
	name, about string
	kinds       []fileset.Kind
}{
	{"quote", "CSV files", []fileset.Kind{fileset.Delimited}},
	{"escape", "CSV files", []fileset.Kind{fileset.Delimited}},
	{"no-header", "CSV files", []fileset.Kind{fileset.Delimited}},
	{"records", "JSON files", []fileset.Kind{fileset.JSON}},
	{"null", "CSV and JSON files", []fileset.Kind{fileset.Delimited, fileset.JSON}},
}

func (f *requestFlags) addDialectFlags(flags *pflag.FlagSet) {
	flags.StringVar(&f.origin.Quote, "quote", "", "the `CHARACTER` around the cells of a CSV file, or none (default \")")
	flags.StringVar(&f.origin.Escape, "escape", "", "the `CHARACTER` before a quote inside a quoted cell, such as \\")
	flags.StringArrayVar(&f.rule.Nulls, "null", nil,
		"a `TEXT` that means NULL in a text file, as \\N, NULL and null do (repeatable)")
	flags.BoolVar(&f.origin.NoHeader, "no-header", false,
		"the first line of a CSV file is a row, and the columns are c1, c2 and so on")
	flags.StringVar(&f.origin.Records, "records", "", "the `MEMBER` of one JSON object that is the array of rows")
}

// unsuitedFlags lists the dialect flags that do not apply to a source. It lists none where the source's kind is not known.
func unsuitedFlags(source string) []string {
	var kind fileset.Kind
	if source == fileset.Stdin {
		return nil
	}
	if !isDatabase(source) {
		set, err := fileset.Expand(source)
		if err != nil {
			return nil
		}
		kind = set.Kind
	}
	var names []string
	for _, flag := range dialectFlags {
		if !slices.Contains(flag.kinds, kind) {
			names = append(names, flag.name)
		}
	}
	return names
}

func (f *requestFlags) checkDialect(source string) error {
	for _, flag := range dialectFlags {
		if f.set.Changed(flag.name) && slices.Contains(unsuitedFlags(source), flag.name) {
			return fault.Inputf("--%s is for %s, and does not apply to this source; leave it out", flag.name, flag.about)
		}
	}
	return nil
}
