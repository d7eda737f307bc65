package enginetest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

var (
	stepTitle = regexp.MustCompile(`(?m)^-- Step (\d+)\. .*`)
	guideLine = regexp.MustCompile(`(?m)^--   Step (\d+) .* (ROW_NUMBER|DELETE)\.$`)
	// loneLiteral is a line that cannot be shorter.
	loneLiteral = regexp.MustCompile(`^ *E?'(?:[^']|''|\\')*'[,;]?$`)
	// plainToken is a lexer that shares nothing with the layout's. It is enough for the suite's names.
	plainToken = regexp.MustCompile(`--.*|'[^']*'|"[^"]*"|\w+|[-<>=!:|@]+|\S`)
)

// testLaidOut reads the plan's SQL as its approver does.
func testLaidOut(t *testing.T, h Harness) {
	f := h.fixture(t, replayed(), plainScenario())
	f.mustPlan()
	sql := f.plan.SQL
	for _, line := range strings.Split(sql, "\n") {
		if len(line) > 120 && !loneLiteral.MatchString(line) {
			t.Errorf("a line has %d characters: %s", len(line), line)
		}
	}
	steps := stepTitle.Split(sql, -1)
	bodies := map[string]string{}
	for i, title := range stepTitle.FindAllStringSubmatch(sql, -1) {
		same(t, "a step's number", title[1], fmt.Sprint(i+1))
		bodies[title[1]] = steps[i+1]
	}
	var found []string
	for _, line := range guideLine.FindAllStringSubmatch(sql, -1) {
		if slices.Contains(tokensOf(bodies[line[1]]), line[2]) {
			found = append(found, line[2])
		}
	}
	if !h.inPlace() {
		same(t, "what the guide leads to", found, []string{"ROW_NUMBER"})
		return
	}
	same(t, "what the guide leads to", found, []string{"ROW_NUMBER", "DELETE"})
	var scripts []sqlgen.Script
	for _, action := range []dedupe.Action{dedupe.ActionApply, dedupe.ActionUndo} {
		_, err := f.try(t.Context(), scriptKeeper{h.Driver.(engine.DatabaseDriver), &scripts}, action)
		must(t, string(action), err)
	}
	same(t, "the number of scripts", len(scripts), 2)
	for _, script := range scripts {
		same(t, "the tokens for review", tokensOf(script.ForReview()), tokensOf(script.Text()))
	}
}

func tokensOf(sql string) []string {
	sql = strings.ReplaceAll(sql, `\'`, "''")
	return slices.DeleteFunc(plainToken.FindAllString(sql, -1), func(token string) bool { return strings.HasPrefix(token, "--") })
}

// scriptKeeper notes each script that is run.
type scriptKeeper struct {
	engine.DatabaseDriver
	scripts *[]sqlgen.Script
}

type keepingWriter struct {
	engine.Writer
	scripts *[]sqlgen.Script
}

func (k scriptKeeper) OpenTableToWrite(ctx context.Context, origin audit.Origin) (engine.Writer, error) {
	writer, err := k.DatabaseDriver.OpenTableToWrite(ctx, origin)
	return keepingWriter{writer, k.scripts}, err
}

func (w keepingWriter) Run(ctx context.Context, script sqlgen.Script) error {
	*w.scripts = append(*w.scripts, script)
	return w.Writer.Run(ctx, script)
}
