package collect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/pattern"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const patternsPurpose = "Look for a pattern in the copies"

// tracing finds the columns that could show a pattern. It returns false if there are none, or the audit has no use for one.
func (a *auditor) tracing() (sqlgen.Tracing, bool) {
	rule := a.source.Rule
	tellsOfCopies := a.Options.Checks == audit.AllChecks || a.Options.Checks == audit.DuplicatesOnly
	if !tellsOfCopies || rule.DiffColumn != "" || rule.CountColumn != "" || rule.TimeColumn == "" {
		return sqlgen.Tracing{}, false
	}
	names := a.source.Names()
	readable := map[string]*sqlgen.Column{}
	var candidates []string
	for _, name := range slices.Concat(names, rule.Key, rule.DeliveryColumns, loader.TracePaths(names)) {
		if !loader.IsTrace(name) {
			continue
		}
		if column, found := a.source.Trace(name); found {
			readable[name] = &column
			candidates = append(candidates, name)
		}
	}
	traces := loader.FindTraces(candidates)
	how := sqlgen.Tracing{Batch: readable[traces.Batch], Soon: pattern.Soon, Listed: pattern.Listed}
	if offset := readable[traces.Offset]; offset != nil && mayHoldNumbers(*offset) {
		how.Topic, how.Partition, how.Offset = readable[traces.Topic], readable[traces.Partition], offset
	}
	return how, how.Offset != nil || how.Batch != nil || a.source.HasLandingTimes()
}

// findPatterns reads the days with copies once more, where offsets, batches or arrivals could show how they came about.
func (a *auditor) findPatterns(ctx context.Context) error {
	if len(a.Input.Bursts) == 0 {
		return nil
	}
	how, isUseful := a.tracing()
	if !isUseful {
		return nil
	}
	// The trickle is last, and so gets the days that lie between the others.
	incidents := a.analyze().Incidents
	if len(incidents) == 0 {
		return nil
	}
	for _, incident := range incidents {
		how.Incidents = append(how.Incidents, sqlgen.Span{From: incident.From, To: incident.To})
	}
	scope := a.scopeOfCopies()
	how.Loaded = scope
	if !isBilled(a.reader) {
		how.Loaded = a.source.Scope(withSurroundings(scope.Range).Intersect(a.days))
	}
	sql := a.source.Traces(scope, how)
	if a.sparesPatterns(ctx, sql) {
		return nil
	}
	progress.Step(ctx, patternsPurpose)
	var batchColumn string
	if how.Batch != nil {
		batchColumn = how.Batch.Name
		if err := a.loadPayloads(ctx, how.Loaded.Read.Days); err != nil {
			return err
		}
	}
	groups, err := a.readTraces(ctx, sql)
	a.Input.Patterns = map[audit.Date]audit.Pattern{}
	for i, incident := range incidents {
		if found, fits := pattern.Of(groups[i], incident.Copies, batchColumn); fits {
			a.Input.Patterns[incident.From] = found
		}
	}
	return err
}

// scopeOfCopies is the days with copies. Where the loader writes the time, originals may be on any day on which keys repeat.
func (a *auditor) scopeOfCopies() sqlgen.Scope {
	days := a.days
	if !a.source.IsTimedByLoader() {
		var dates []audit.Date
		for _, burst := range a.Input.Bursts {
			dates = append(dates, burst.Date)
		}
		days = covering(slices.Compact(dates)).Intersect(a.days)
	}
	return a.source.Scope(days).Within(a.repeats)
}

// withSurroundings adds twice its length to each side of each run of days. That is enough to show that a batch which goes on
// beyond them, such as one load of the whole table, was not repeated.
func withSurroundings(days sqlgen.Days) sqlgen.Days {
	var wide []sqlgen.Span
	for _, span := range days.Dated() {
		margin := 2 * (span.To - span.From + 1)
		wide = append(wide, sqlgen.Span{From: max(sqlgen.FirstDay, span.From-margin), To: min(sqlgen.LastDay, span.To+margin)})
	}
	return days.With(wide)
}

// sparesPatterns reports that the query would cost too much, and says so in a note. Half of the cap is kept for what must follow.
func (a *auditor) sparesPatterns(ctx context.Context, sql string) bool {
	metered, billed := a.reader.(engine.Metered)
	if !billed {
		return false
	}
	var reason string
	switch price, err := metered.Estimate(ctx, sql); {
	case err != nil:
		reason = "its price could not be estimated"
	case price > metered.Allowance()/2:
		reason = fmt.Sprintf("it would cost %s, over half of what is left of --max-bytes-billed", words.Bill(price))
	case !a.Thrifty && price > convention.PettyBytes:
		reason = fmt.Sprintf("it would add %s to a plan. unreplay audit looks for one", words.Bill(price))
	default:
		return false
	}
	a.Input.Notes = append(a.Input.Notes, "No pattern was sought in the copies, as "+reason+".")
	return true
}

// readTraces returns the groups of each incident, by its number.
func (a *auditor) readTraces(ctx context.Context, sql string) (map[int]pattern.Groups, error) {
	rows, err := engine.Select[struct {
		Fact          string
		Incident      int
		Kind          audit.PatternKind
		First, Second string
		Numbers       []int64
	}](ctx, a.reader, sql)
	groups := map[int]pattern.Groups{}
	for _, row := range rows {
		if groups[row.Incident] == nil {
			groups[row.Incident] = pattern.Groups{}
		}
		g := cmp.Or(groups[row.Incident][row.Kind], &pattern.Group{})
		groups[row.Incident][row.Kind] = g
		switch n := row.Numbers; row.Fact {
		case "total":
			g.Copies, g.Soon, g.Together, g.Longest = n[0], n[1], n[2], time.Duration(n[3])*time.Microsecond
		case "range":
			g.Ranges = append(g.Ranges, audit.OffsetRange{Topic: row.First, Partition: row.Second, From: n[0], To: n[1], Copies: n[2]})
			g.AllRanges = n[3]
		case "batch":
			g.Batches = append(g.Batches, audit.Batch{ID: row.First, Repeats: row.Second, Copies: n[0]})
			g.AllBatches = n[3]
		}
	}
	return groups, err
}
