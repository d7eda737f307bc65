package planfile

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
)

// FuzzDecode wants a plan that is accepted to be saved and read again as the same plan.
// Each input is also given its right seal, as anyone can compute one.
func FuzzDecode(f *testing.F) {
	seed, err := Encode(&dedupe.Plan{
		PlanVersion: dedupe.PlanVersion, ID: "0123456789ab", Quarantine: "q", Conflicts: dedupe.KeepAll,
		Rule: audit.Rule{Key: []string{"id"}}, Range: audit.Range{From: new(audit.Date(20000))}, Removal: dedupe.Removal{Checksum: "-7"},
	})
	var compact bytes.Buffer
	if err != nil || json.Compact(&compact, seed) != nil {
		f.Fatal(err)
	}
	f.Add(compact.Bytes())
	f.Add([]byte(` {"plan_version":1,"seal":"","a":["\ud800\\",{}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		plan, err := Decode(data)
		var head struct{ Seal string }
		if err != nil && json.Unmarshal(data, &head) == nil && head.Seal != "" {
			plan, err = Decode(bytes.Replace(data, []byte(head.Seal), []byte(seal(data)), 1))
		}
		if err != nil {
			return
		}
		saved, err := Encode(plan)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Decode(saved)
		if err != nil {
			t.Fatalf("%v in %s", err, saved)
		}
		if twice, err := Encode(again); err != nil || !bytes.Equal(twice, saved) {
			t.Fatalf("saved as %s and then as %s (%v)", saved, twice, err)
		}
	})
}
