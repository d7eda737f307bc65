package downstream

import (
	"cmp"
	"math"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/discover/dbt"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Commands run in stages: SQL in the even ones, and one dbt build in each odd one.
func isBuild(stage int) bool { return stage%2 == 1 }

// stageOf is the earliest stage that a step can be in, so that there are as few builds as can be.
// Two models share a build only if dbt itself knows which comes first.
func (a adviser) stageOf(s *step) (stage int) {
	if s.kind() == "exposure" {
		return math.MaxInt
	}
	for _, read := range s.reads {
		before := a.steps[read]
		switch {
		case before == nil:
		case isBuild(before.stage) && !refers(s.node, read.node):
			stage = max(stage, before.stage+1)
		default:
			stage = max(stage, before.stage)
		}
	}
	if (s.action == rebuild && !isBuild(stage)) || (s.action == refresh && isBuild(stage)) {
		stage++
	}
	return stage
}

// refers reports a ref(), which may pass through ephemeral models. Either node may be nil.
func refers(child, parent *dbt.Node) bool {
	seen := map[*dbt.Node]bool{}
	for pending := []*dbt.Node{child}; len(pending) > 0 && pending[0] != nil; pending = pending[1:] {
		for _, ref := range pending[0].Refs {
			if ref == parent {
				return true
			}
			if ref.Materialized == "ephemeral" && !seen[ref] {
				seen[ref] = true
				pending = append(pending, ref)
			}
		}
	}
	return false
}

// spell puts the steps in their stages, and gives each its command.
func spell(steps []*step) []audit.Dependent {
	slices.SortStableFunc(steps, func(a, b *step) int { return cmp.Compare(a.stage, b.stage) })
	selectors := map[int][]string{}
	for _, s := range steps {
		if s.action == rebuild {
			selectors[s.stage] = append(selectors[s.stage], s.node.Selector)
		}
	}
	builds := map[int]string{}
	for stage, models := range selectors {
		// Only models: a snapshot must never run, and a test that failed would leave the later models unbuilt, or dropped.
		builds[stage] = words.Command(slices.Concat(
			[]string{"dbt", "build", "--select"}, models, []string{"--full-refresh", "--resource-type", "model"})...)
	}
	dependents := []audit.Dependent{}
	for _, s := range steps {
		dependent := audit.Dependent{Name: s.name(), Kind: s.kind(), Action: s.action, Command: s.sql, Reason: s.reason}
		if s.action == rebuild {
			dependent.Command = builds[s.stage]
		}
		if dependent.Kind != "" {
			dependents = append(dependents, dependent)
		}
	}
	return dependents
}
