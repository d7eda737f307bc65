package planfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
)

func encoded(t *testing.T, change func(*dedupe.Plan)) (*dedupe.Plan, []byte) {
	t.Helper()
	plan := &dedupe.Plan{
		PlanVersion: dedupe.PlanVersion, ID: "0123456789ab", Origin: audit.Origin{Source: "/w.duckdb", Table: "a<b>é"},
		Rule: audit.Rule{Key: []string{"id"}}, Quarantine: "q", Conflicts: dedupe.KeepAll, Removal: dedupe.Removal{Rows: 7, Checksum: "123"},
	}
	change(plan)
	file, err := Encode(plan)
	if err != nil {
		t.Fatal(err)
	}
	return plan, file
}

func TestSealSurvivesReformattingAndReceipts(t *testing.T) {
	plan, file := encoded(t, func(*dedupe.Plan) {})
	var members map[string]json.RawMessage
	if err := json.Unmarshal(file, &members); err != nil {
		t.Fatal(err)
	}
	members["receipts"], plan.Receipts = json.RawMessage(`[{"action": "apply"}]`), []dedupe.Receipt{{Action: dedupe.ActionApply}}
	sortedAndEscaped, _ := json.Marshal(members)
	if got, err := Decode(sortedAndEscaped); err != nil || !reflect.DeepEqual(got, plan) {
		t.Errorf("got %+v and error %v, want %+v", got, err, plan)
	}
}

func TestEditedPlans(t *testing.T) {
	_, file := encoded(t, func(*dedupe.Plan) {})
	_, resealed := encoded(t, func(p *dedupe.Plan) { p.Removal.Checksum = "0 OR TRUE" })
	_, filtered := encoded(t, func(p *dedupe.Plan) { p.Rule.Where = "TRUE" })
	for name, edited := range map[string][]byte{
		"a count":            bytes.Replace(file, []byte(`"rows": 7`), []byte(`"rows": 8`), 1),
		"an added member":    bytes.Replace(file, []byte(`"id"`), []byte(`"TABLE": "other", "id"`), 1),
		"SQL for a checksum": resealed,
		"SQL in the rule":    filtered,
	} {
		if _, err := Decode(edited); !errors.Is(err, ErrEdited) {
			t.Errorf("%s: got error %v", name, err)
		}
	}
}

func TestFilesThatAreNotThisVersionsPlans(t *testing.T) {
	for file, want := range map[string]string{"": "damaged", "[]": "damaged", "null": "not a plan", `{"plan_version": 3}`: "newer unreplay"} {
		if _, err := Decode([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want %q", file, err, want)
		}
	}
}
