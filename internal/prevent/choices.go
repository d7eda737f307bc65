package prevent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/prevent/advice"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Overview says what fits a table.
type Overview struct {
	Audit audit.Table
	// Causes say what to do about each cause of its copies.
	Causes []advice.Step
	// Fit has the kinds that can be printed, the most useful first, and Unfit the others.
	Fit, Unfit []Choice
	// Instead is set if no kind was tried, and says what to do.
	Instead Choice
	// Warnings are doubts about the rule.
	Warnings []string
}

// Choice is what a kind is good for and the command that prints it, or why it cannot work and any command that helps.
type Choice struct {
	Kind Kind
	Text string
	Args []string
}

var purposes = map[Kind]string{
	Merge: "A load from a staging table that skips copies, and keeps conflicts and rows with no key.",
	Index: "A unique index, which stops copies from any writer. " +
		"But a plain INSERT of a repeated key then fails, and it cannot hold conflicts.",
	View: "A view with no copies, for those who may not delete or cannot change the loader.",
	DBT:  "A dbt test that fails when copies are back. It stops none.",
}

// mergeAgainst says how a merge meets each cause.
var mergeAgainst = map[audit.CauseKind]string{
	audit.CauseSeek:    "With it a seek is harmless, however far back it goes.",
	audit.CauseOverlap: "It stops what two jobs both write only if their loads take turns.",
	audit.CauseRestart: "With it, a batch that is done again after a restart adds no copy.",
	audit.CauseStall:   "It works whatever wrote the rows again after the stall.",
	audit.CauseChronic: "It ends the trickle, as a retry then adds no copy.",
}

// ForOtherSource is the overview of a source that runs no SQL of the user's.
func ForOtherSource(t audit.Table) Overview {
	return Overview{Audit: t, Causes: advice.Causes(t), Instead: Choice{Text: advice.WithoutSQL(t)}}
}

// Overview tries each kind, so that it offers only those that can be printed.
func (t Table) Overview(ctx context.Context, request Request) (Overview, error) {
	overview := Overview{Audit: t.Table, Causes: advice.Causes(t.Table)}
	if copies, found := t.finding("copies"); found && t.mayBeSeparateEvents() {
		overview.Instead = Choice{Text: "Settle the key first, as keeping equal rows out could lose events. " + copies.Advice, Args: copies.Args}
		return overview, nil
	}
	overview.Warnings = t.doubts()
	for _, kind := range []Kind{Merge, Index, View, DBT} {
		request.Kind = kind
		_, err := t.Write(ctx, request)
		switch {
		case err == nil && kind == Merge:
			overview.Fit = append(overview.Fit, Choice{kind, purposes[kind] + " " + mergeAgainst[t.mainCause()], t.command(request)})
		case err == nil:
			overview.Fit = append(overview.Fit, Choice{kind, purposes[kind], t.command(request)})
		case fault.KindOf(err) == fault.Input:
			overview.addUnfit(kind, err)
		default:
			return overview, err
		}
	}
	return overview, nil
}

func (o *Overview) addUnfit(kind Kind, reason error) {
	choice := Choice{Kind: kind, Text: words.Capital(reason.Error()) + "."}
	if obstacle, ok := errors.AsType[notYet](reason); ok {
		choice.Text, choice.Args = words.Capital(obstacle.problem)+" "+obstacle.finding.Advice, obstacle.finding.Args
	}
	if i := slices.IndexFunc(o.Unfit, func(other Choice) bool { return other.Text == choice.Text }); i >= 0 {
		choice.Text = "For the same reason as the " + string(o.Unfit[i].Kind) + "."
	}
	o.Unfit = append(o.Unfit, choice)
}

// mainCause is that of the largest incident, if there is one.
func (t Table) mainCause() (kind audit.CauseKind) {
	var most int64
	for _, incident := range t.Table.Incidents {
		if incident.Copies > most {
			kind, most = incident.Cause.Kind, incident.Copies
		}
	}
	return kind
}

// command prints one kind, under the audit's rule. It needs no history.
func (t Table) command(request Request) []string {
	in := t.Input
	in.HistoryFlags, in.Retention = nil, 0
	auditArgs := audit.Analyze(in, audit.Options{}).Args
	args := slices.Concat(strings.Fields("unreplay prevent"), auditArgs[len(strings.Fields("unreplay audit")):])
	if request.Plain {
		args = append(args, "--plain-table")
	}
	if request.KeyIsSure {
		args = append(args, "--confidence", string(audit.ConfidenceHigh))
	}
	if request.Kind == Merge && request.Staging != "" {
		args = append(args, "--staging-table", request.Staging)
	}
	return append(args, "--as", string(request.Kind))
}
