package downstream

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// The values of audit.Dependent's Action.
const (
	none    = "none"
	refresh = "refresh"
	rebuild = "rebuild"
	tell    = "tell"
)

// step is what one dependent needs.
type step struct {
	*vertex
	action, sql, reason string
	// replaced is set if it is dropped and made anew, which the bound views that read it do not outlive.
	replaced bool
	// heldBy names something on the way to it that no command mends, or itself.
	heldBy string
	// changes is set if the commands change what it shows.
	changes bool
	stage   int
}

// adviser decides for one table.
type adviser struct {
	*graph
	hasRepeats bool
	// steps has the roots, and the dependents that have been decided.
	steps map[*vertex]*step
}

// advise lists what reads the roots, in an order in which the commands can be run.
func advise(ctx context.Context, g *graph, roots []*vertex, hasRepeats bool) []audit.Dependent {
	a := adviser{graph: g, hasRepeats: hasRepeats, steps: map[*vertex]*step{}}
	for _, root := range roots {
		a.steps[root] = &step{vertex: root, action: none, changes: true}
	}
	var steps []*step
	for _, v := range inOrder(roots) {
		s := a.decide(ctx, v)
		s.stage = a.stageOf(s)
		a.steps[v] = s
		steps = append(steps, s)
	}
	return spell(steps)
}

// decide needs the steps of all that v reads.
func (a adviser) decide(ctx context.Context, v *vertex) *step {
	s := &step{vertex: v, action: none}
	for _, read := range v.reads {
		if before := a.steps[read]; before != nil {
			s.replaced = s.replaced || (before.replaced && a.isBound(v))
			s.heldBy = cmp.Or(s.heldBy, before.heldBy)
			s.changes = s.changes || before.changes
		}
	}
	// Where a cycle was cut, nothing that it reads has been decided.
	s.changes = s.changes || s.heldBy == ""
	a.chooseAction(ctx, s)
	if s.heldBy != "" && s.heldBy != v.name() {
		s.reason = strings.TrimSpace(fmt.Sprintf("%s It reads %s, so it is not right until that is.", s.reason, s.heldBy))
	}
	return s
}

func (a adviser) chooseAction(ctx context.Context, s *step) {
	switch {
	case s.kind() == "exposure":
		s.action, s.reason = tell, "It may have shown wrong numbers."+s.whomToTell()
	case s.kind() == "snapshot":
		s.hold("A snapshot keeps what it recorded. Never drop or rebuild it, as that would lose its history. Correct its rows by hand.")
	case s.view != nil && s.view.ByHand != "":
		s.hold(s.view.ByHand)
	case s.isModel("ephemeral") || s.kind() == "":
	case s.replaced && s.isDBTs():
		s.action, s.reason = rebuild, "Rebuilding what it reads drops or breaks it."
	case s.replaced:
		s.action, s.reason = refresh, "dbt drops it with the model that it reads, so this makes it again."
		s.sql = strings.TrimSpace(s.restoreSQL(ctx) + "\n" + s.view.Refresh)
	case !s.changes:
		s.action = tell
	case s.view != nil && s.view.Refresh != "":
		s.action, s.sql = refresh, s.view.Refresh
	case s.view != nil && (s.view.Materialized || !s.isDBTs()), s.isModel("view"):
	default:
		a.chooseForModel(ctx, s)
	}
}

// chooseForModel decides for a model that stores rows.
func (a adviser) chooseForModel(ctx context.Context, s *step) {
	isIncremental := s.isModel("incremental")
	switch {
	case !a.hasRepeats:
		s.hold("It holds what it read. No rows are sure to be removed from the table, so no rebuild is advised.")
	case isIncremental && s.node.Protected:
		s.hold("It is incremental and has full_refresh: false, so it keeps what it read. Build the affected days again by hand.")
	case !isIncremental && !s.isModel("table", "materialized_view", "external"):
		s.hold(fmt.Sprintf("It is materialized as %s, and a full refresh of that might lose rows. Build it again by hand.", s.node.Materialized))
	case s.readsItself():
		s.hold("It reads its own earlier rows, which a rebuild would lose or carry over. Build the affected days again by hand.")
	case s.node.Selector == "":
		s.hold("Its name cannot be given to dbt so that nothing else is selected. Build it again by hand.")
	case a.dropsUnseen:
		s.hold("A rebuild drops the views that read it, which could not be listed. Save them, and then build it again by hand.")
	default:
		if lost := a.lostWith(ctx, s.vertex, map[*vertex]bool{}); lost != "" {
			s.hold(fmt.Sprintf("A rebuild would drop or break %s, which no command here could make again as it is. "+
				"Save that, and then build both again by hand.", lost))
			return
		}
		s.action, s.replaced = rebuild, true
		if isIncremental {
			s.reason = "It is incremental, and a full refresh loses any rows that its sources no longer have. " +
				"If it keeps such rows, do not run this: set full_refresh: false, and build only the affected days."
		}
	}
}

// hold leaves it to a person.
func (s *step) hold(reason string) {
	s.action, s.reason = tell, reason+s.whomToTell()
	s.heldBy, s.changes = s.name(), false
}

func (v *vertex) whomToTell() string {
	if v.node == nil || v.node.Owner == "" {
		return ""
	}
	return " Tell " + v.node.Owner + "."
}

// isBound reports whether v does not outlive the replacing of what it reads. An ephemeral model passes that on to its readers.
func (g *graph) isBound(v *vertex) bool {
	if v.view != nil {
		return v.view.Bound
	}
	return v.isModel("ephemeral", "materialized_view") || (v.isModel("view") && g.manifest.DropsViews())
}

// lostWith names a view that would go with v and could not be made again, or is empty.
func (g *graph) lostWith(ctx context.Context, v *vertex, seen map[*vertex]bool) string {
	for _, reader := range v.readers {
		if seen[reader] || !g.isBound(reader) {
			continue
		}
		seen[reader] = true
		if !reader.canBeMadeAgain(ctx) {
			return reader.name()
		}
		if lost := g.lostWith(ctx, reader, seen); lost != "" {
			return lost
		}
	}
	return ""
}

func (v *vertex) canBeMadeAgain(ctx context.Context) bool {
	if v.isDBTs() {
		return v.isModel("ephemeral") || (v.isModel("view", "materialized_view") && v.node.Selector != "")
	}
	return v.restoreSQL(ctx) != ""
}

// restoreSQL is empty if the view's definition cannot be read, or could not be shown as it is.
func (v *vertex) restoreSQL(ctx context.Context) string {
	if v.restore == nil {
		v.restore = new("")
		if v.view.Restore != nil {
			sql, err := v.view.Restore(ctx)
			if err == nil && canShow(sql) {
				v.restore = &sql
			}
		}
	}
	return *v.restore
}

// canShow refuses SQL that may hold a secret, or a character that a terminal or a report would spell another way.
func canShow(sql string) bool {
	line := strings.ReplaceAll(sql, "\n", " ")
	return !words.HasSecretSetting(sql) && words.Scrub(sql) == sql && words.Plain(line) == line
}

// kind is audit.Dependent's, and empty for what is not listed, such as a metric.
func (v *vertex) kind() string {
	switch {
	case v.isDBTs() && (v.node.Kind == "model" || v.node.Kind == "snapshot" || v.node.Kind == "exposure"):
		return v.node.Kind
	case v.view == nil:
		return ""
	case v.view.Materialized:
		return "materialized_view"
	}
	return "view"
}
