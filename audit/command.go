package audit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const stdinSource = "-"

// command is an unreplay command on the same rows, under the same rule.
func (t Table) command(verb string, extra ...string) []string {
	args := append(strings.Fields("unreplay "+verb), words.PathArgument(t.Source))
	add := func(flag, value, standard string) {
		if value != "" && value != standard {
			args = append(args, flag, value)
		}
	}
	add("--table", t.Table, "")
	add("--key", words.CommaList(t.Key), convention.DefaultKey)
	add("--time-column", t.TimeColumn, convention.DefaultTimeColumn)
	others := slices.DeleteFunc(slices.Clone(t.DeliveryColumns), func(name string) bool { return name == t.ArrivalColumn })
	add("--delivery-columns", words.CommaList(others), "")
	add("--arrival-column", t.ArrivalColumn, "")
	add("--where", t.Where, "")
	add("--diff-column", t.DiffColumn, "")
	add("--revision-column", t.RevisionColumn, "")
	if verb != "audit volume" {
		add("--measure", words.CommaList(t.MeasureColumns), "")
		add("--by", t.ByColumn, "")
	}
	add("--tz", t.TZ, "UTC")
	if (t.ArrivalFormat == "day-first" || t.ArrivalFormat == "month-first") && (t.TimeFormat == "" || t.TimeFormat == "iso") {
		add("--time-format", t.ArrivalFormat, "") // Only the arrival needs to be told whether the day or the month is first.
	} else {
		add("--time-format", t.TimeFormat, "iso")
	}
	add("--delimiter", t.Delimiter, "")
	add("--encoding", t.Encoding, "")
	add("--quote", t.Quote, "")
	add("--escape", t.Escape, "")
	add("--records", t.Records, "")
	for _, text := range t.Nulls {
		add("--null", text, "")
	}
	if t.NoHeader {
		args = append(args, "--no-header")
	}
	if t.HasHeader {
		args = append(args, "--no-header=false")
	}
	add("--billing-project", t.BillingProject, "")
	args = append(args, t.flags...)
	if from := t.RequestedRange.From; from != nil {
		add("--from", from.String(), "")
	}
	if !t.RequestedRange.IsWhole() && convention.IsTimedByLoader(t.TimeColumn, t.DeliveryColumns) {
		add("--lookback", fmt.Sprintf("%dd", t.LookbackDays), fmt.Sprintf("%dd", convention.DefaultLookbackDays))
	}
	if to := t.RequestedRange.To; to != nil {
		add("--to", to.String(), "")
	}
	return append(args, extra...)
}

// auditCommand is the audit itself, with all that decides its verdict.
func (t Table) auditCommand(in Input, options Options) []string {
	extra := slices.Clone(in.HistoryFlags)
	if t.CountColumn != "" {
		extra = append(extra, "--count-column", t.CountColumn)
	}
	if period := options.Baseline; period.From != nil && period.To != nil {
		extra = append(extra, "--baseline", fmt.Sprintf("%s..%s", period.From, period.To))
	}
	if options.ExpectedDailyRows > 0 {
		extra = append(extra, "--expected-daily-rows", fmt.Sprint(options.ExpectedDailyRows))
	}
	if options.MaxAge > 0 {
		extra = append(extra, "--max-age", options.MaxAge.String())
	}
	if in.Retention > 0 {
		extra = append(extra, "--retention", in.Retention.String())
	}
	verbs := map[Checks]string{AllChecks: "audit", VolumeOnly: "audit volume", DuplicatesOnly: "audit duplicates",
		convention.MissingOnly: "audit missing"}
	return t.command(verbs[options.Checks], extra...)
}

// planCommand plans the removal of the copies.
func (t Table) planCommand(in Input) []string {
	extra := slices.Clone(in.HistoryFlags)
	if !in.PlanRange.IsWhole() {
		t.RequestedRange = in.PlanRange
		t.flags = slices.DeleteFunc(slices.Clone(t.flags), func(flag string) bool { return flag == "--all" })
	}
	if in.CleanedFile != "" {
		extra = append(extra, "--cleaned-file", filepath.Clean(in.CleanedFile))
	}
	return t.command("dedupe plan", append(extra, "--plan-file", cmp.Or(in.Hints.PlanFile, convention.SuggestedPlanFile))...)
}

// preventCommand is nil unless the table is a database's, and has copies that may be removed.
// Where they may be separate events, keeping them out would lose those.
func (t Table) preventCommand(in Input) []string {
	store := convention.StoreOf(t.Source, t.Table)
	if t.Totals.Copies == 0 || in.KeyIsGuess || store == convention.OtherStore || store == convention.Iceberg {
		return nil
	}
	if _, next := t.adviseOnCopies(in); !slices.Equal(next, t.planCommand(in)) {
		return nil
	}
	t.MeasureColumns, t.ByColumn = nil, ""
	return t.command("prevent", in.HistoryFlags...)
}
