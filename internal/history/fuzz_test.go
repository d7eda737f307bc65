package history_test

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
	cloud "github.com/unreplay/unreplay/internal/google/googletest"
	"github.com/unreplay/unreplay/internal/history"
)

// FuzzFile wants any file to be refused as bad input, or to give series that are in order and finite.
func FuzzFile(f *testing.F) {
	for _, seed := range []string{
		"time,backlog,workers\n2026-09-07T03:13:00Z,12,4\n1788750840,\"1,247\",\n",
		"Title\n\ntime;seeks\n13.09.2026 10:00;1,5\nSep 14 2026;NaN\n",
		`{"timeSeries":[{"metric":{"type":"` + google.BacklogMetric + `"},
			"points":[{"interval":{"endTime":"2026-09-07T03:00:00Z"},"value":{"int64Value":"7"}}]}]}`,
		`{"timeSeries":[null]}`, `{"jobs":[null]}`, `{"autoscalingEvents":[null]}`,
		`{"timeSeries":[{"metric":{"type":"` + google.BacklogMetric + `"},"points":[null,{}]}]}`,
		`[{"body":{"jobs":[{"name":"j","type":"JOB_TYPE_STREAMING","createTime":"2026-09-07T03:00:00Z","currentState":"JOB_STATE_RUNNING"}]}}]`,
		`{"autoscalingEvents":[{"time":"2026-09-07T03:01:00Z","currentNumWorkers":"4"}]}`,
		`{"status":"success","data":{"resultType":"matrix","result":[{"metric":{"__name__":"backlog"},"values":[[60,"3"],[120,"NaN"]]}]}}`,
		`{"status":"success","data":{"resultType":"matrix","result":[null]}}`,
		`{"history_version":1,"history":{"workers":[{"time":"2026-09-07T03:01:00Z","value":4}]}}`,
	} {
		f.Add([]byte(seed))
	}
	path := filepath.Join(f.TempDir(), "history")
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		files, err := history.ReadFiles([]string{path}, google.Pipeline{}, cloud.Noticed, "")
		if err != nil {
			if fault.KindOf(err) != fault.Input {
				t.Fatalf("not bad input: %v", err)
			}
			return
		}
		evidence, _ := files[0].Fetch(t.Context(), history.Period{})
		for metric, points := range evidence.History {
			for i, point := range points {
				if i > 0 && point.Time.Before(points[i-1].Time) {
					t.Errorf("%s is out of order at %s", metric, point.Time)
				}
				if point.Value != nil && (math.IsNaN(*point.Value) || math.IsInf(*point.Value, 0)) {
					t.Errorf("%s is %v at %s", metric, *point.Value, point.Time)
				}
			}
		}
	})
}
