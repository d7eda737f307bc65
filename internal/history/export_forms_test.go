package history_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/google"
	cloud "github.com/unreplay/unreplay/internal/google/googletest"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

type fileTest struct {
	metric, text string
	pipeline     google.Pipeline
	want         string
}

func checkFiles(t *testing.T, tests map[string]fileTest) {
	for name, test := range tests {
		pipeline, err := test.pipeline.Resolve("")
		if err != nil {
			t.Fatal(err)
		}
		files, err := history.ReadFiles([]string{test.metric + clitest.Write(t, "saved", test.text)}, pipeline, cloud.Noticed, "")
		evidence, _ := files[0].Fetch(t.Context(), history.Period{})
		if got := summary(evidence, err); !strings.Contains(got, test.want) {
			t.Errorf("%s gives %s\nwant %q", name, got, test.want)
		}
	}
}

func TestGrafanaExports(t *testing.T) {
	const rows = "\r\n2026-09-07 03:00:00,3,undefined\r\n2026-09-07 03:01:00,4,5\r\n2026-09-07 03:02:00,null,6\r\n"
	exported := func(project string) string {
		return fmt.Sprintf(`"%s{project_id=""%s"", subscription_id=""s""}"`, history.ExportedName(google.BacklogMetric), project)
	}
	projects := `"Time",` + exported("a") + "," + exported("b") + rows
	checkFiles(t, map[string]fileTest{
		"joined by time": {text: "\ufeff" + `"Time","backlog","workers"` + rows,
			want: "[] [] <nil> backlog: 03:00=3 03:01=4 03:02= workers: 03:00= 03:01=5 03:02=6."},
		"partitions": {metric: "backlog=", text: `"Time","lag{partition=""0""}","{__name__=""lag"", partition=""1""}"` + rows,
			want: "[] [] <nil> backlog: 03:00=3 03:01=9 03:02=6."},
		"two metrics": {metric: "backlog=", text: `"Time","lag{partition=""0""}","pods{app=""a""}"` + rows,
			want: `needs a "backlog" column`},
		"legends": {metric: "backlog=", text: `"Time","lag","pods"` + rows, want: `needs a "backlog" column`},
		"the exporter's": {text: projects, pipeline: google.Pipeline{Project: "b"},
			want: "another project's: a.] <nil> backlog: 03:01=5 03:02=6."},
		"of two projects":  {metric: "backlog=", text: projects, want: "a and b; pick with --project"},
		"formatted values": {text: "Time,backlog\n2026-09-07 03:00:00,1.25 K\n", want: "turn off Formatted data"},
	})
}

func TestMetricsExplorerExports(t *testing.T) {
	rows := func(cells ...string) (text string) {
		for minute, row := range cells {
			text += fmt.Sprintf("\nMon Sep 07 2026 05:%02d:00 GMT+0200 (Central European Summer Time),%s", minute, row)
		}
		return text
	}
	one := "TimeSeries ID,a1-0-0\nproject_id,p\nsubscription_id,s" + rows("3", "4.5")
	two := "TimeSeries ID,a1-0-0,a1-0-1\nsubscription_id,s,other\nproject_id,p,p" + rows("3,70", "4,80")
	checkFiles(t, map[string]fileTest{
		"one series":  {metric: "backlog=", text: one, want: "[] [] <nil> backlog: 03:00=3 03:01=4.5."},
		"no labels":   {metric: "backlog=", text: "TimeSeries ID,a1-0-0" + rows("3"), want: "<nil> backlog: 03:00=3."},
		"no metric":   {text: one, want: "does not say what it measures; give it as --history METRIC=FILE"},
		"two names":   {metric: "backlog=", text: two, want: "is of s and other; pick with --subscription"},
		"one of them": {metric: "backlog=", text: two, pipeline: google.Pipeline{Subscription: "s"}, want: "backlog: 03:00=3 03:01=4."},
		"regions": {metric: "backlog_age_seconds=", text: "TimeSeries ID,a,b\nregion,x,y" + rows("3,70", "9,undefined", "9,1"),
			want: "backlog_age_seconds: 03:00=70 03:01=9 03:02=9."},
		"an update": {metric: "workers=", text: "TimeSeries ID,a,b\njob_name,j,j\njob_id,1,2" + rows("4,", "4,", ",2", ",2"),
			want: "replacements: 03:02=1."},
		"a bad time": {metric: "backlog=", text: one + "\nMon Sep 31 2026 05:02:00 GMT+0200,1", want: "line 6"},
		"no rows":    {metric: "backlog=", text: "TimeSeries ID,a\nproject_id,p\n", want: "has no readings"},
	})
}

func TestListsOfJobs(t *testing.T) {
	listed := func(id, state, created, changed string) string {
		return fmt.Sprintf(`{"creationTime":"2026-09-07 %s:00","id":%q,"location":"us-east1","name":"j","state":%q,`+
			`"stateTime":"2026-09-07 %s:00","type":"Streaming"}`, created, id, state, changed)
	}
	list := func(jobs ...string) string { return "[" + strings.Join(jobs, ",") + "]" }
	running := listed("a", "Running", "01:00", "01:02")
	const alone = "<nil> jobs: 01:00=1 06:00=1."
	elsewhere := strings.Replace(listed("b", "Failed", "03:00", "03:05"), "us-east1", "us-west1", 1)
	checkFiles(t, map[string]fileTest{
		"gcloud's": {text: list(listed("b", "Running", "03:00", "03:06"), listed("a", "Updated", "01:00", "03:05")),
			want: "jobs: 01:00=1 03:05=1 06:00=1 replacements: 03:05=1."},
		"a batch job beside it": {text: list(running, strings.NewReplacer(`"j"`, `"other"`, "Streaming", "Batch", `"a"`, `"b"`).Replace(running)),
			want: "only the streaming job j was read"},
		"a time that is none": {text: list(listed("a", "Running", "25:00", "01:02")), want: "no readable createTime"},
		"a validated graph":   {text: list(running, listed("b", "Done", "03:00", "03:05")), want: alone},
		"a failed update":     {text: list(running, listed("b", "Failed", "03:00", "03:05")), want: alone},
		"a cancelled update":  {text: list(running, listed("b", "Cancelled", "03:00", "03:05")), want: alone},
		"a pending update":    {text: list(running, listed("b", "Pending", "03:00", "03:00")), want: alone},
		"a failure, and then an update": {text: list(listed("a", "Updated", "01:00", "04:05"), listed("b", "Failed", "03:00", "03:05"),
			listed("c", "Running", "04:00", "04:06")), want: "jobs: 01:00=1 04:05=1 06:00=1 replacements: 04:05=1."},
		"a validation beside an update": {text: list(listed("a", "Updated", "01:00", "04:05"), listed("b", "Done", "03:59", "04:06"),
			listed("c", "Running", "04:00", "04:06")), want: "jobs: 01:00=1 04:05=1 06:00=1 replacements: 04:05=1."},
		"an update, and then a failure": {text: list(listed("a", "Updated", "01:00", "03:05"), listed("b", "Failed", "03:00", "03:20")),
			want: "jobs: 01:00=1 03:05=1 03:20=0 06:00=0 replacements: 03:05=1."},
		"a job in another region": {text: list(running, elsewhere), want: "jobs: 01:00=1 03:00=2 03:05=1"},
		"one region":              {text: list(running, elsewhere), pipeline: google.Pipeline{Region: "us-east1"}, want: alone},
	})
}

func TestFilesOfSeveralProjects(t *testing.T) {
	page := func(project string, value int) string {
		return fmt.Sprintf(`{"timeSeries":[{"metric":{"type":%q},"resource":{"labels":{"subscription_id":"s","project_id":%q}},
			"points":[{"interval":{"endTime":"2026-09-07T03:00:00Z"},"value":{"int64Value":"%d"}}]}]}`, google.BacklogMetric, project, value)
	}
	stream := func(project string, value int) string {
		return fmt.Sprintf(`{"status":"success","data":{"resultType":"matrix",
			"result":[{"metric":{"subscription_id":"s","project_id":%q},"values":[[10800,"%d"]]}]}}`, project, value)
	}
	job := func(project string, hour int) string {
		return fmt.Sprintf(`{"id":%q,"projectId":%[1]q,"name":"j","currentState":"JOB_STATE_RUNNING","createTime":"2026-09-07T0%d:00:00Z"}`,
			project, hour)
	}
	for _, form := range []struct {
		metric string
		text   func(string, int) string
		want   string
	}{{"", page, "backlog: 03:00=1."}, {"backlog=", stream, "backlog: 03:00=1."}, {"", job, "jobs: 01:00=1 06:00=1."}} {
		in := func(project string) google.Pipeline {
			return google.Pipeline{Project: project, Subscription: "s", Jobs: []string{"j"}}
		}
		one, both := form.text("a", 1), form.text("a", 1)+form.text("b", 2)
		checkFiles(t, map[string]fileTest{
			"picked":                   {form.metric, both, in("a"), form.want},
			"not picked":               {form.metric, both, in(""), "a and b; pick with --project"},
			"a number picks none":      {form.metric, both, in("123"), "a and b; pick with --project"},
			"a number rules out none":  {form.metric, one, in("123"), form.want},
			"another project":          {form.metric, one, in("c"), "has nothing for --project c"},
			"just the table's project": {form.metric, one, google.Pipeline{Project: "c"}, form.want},
		})
	}
}

func TestTimesOfDigitsAlone(t *testing.T) {
	times := func(cells ...string) string { return "time,workers\n" + strings.Join(cells, ",4\n") + ",4\n" }
	checkFiles(t, map[string]fileTest{
		"days":    {text: times("20260907"), want: "workers: 00:00=4."},
		"hours":   {text: times("2026090703", "2026090704"), want: "workers: 03:00=4 04:00=4."},
		"minutes": {text: times("202609070314"), want: "202609070314 was read as 2026-09-07 03:14.] <nil> workers: 03:14=4."},
		"seconds": {text: times("20260907031400"), want: "workers: 03:14=4."},
		"a slip":  {text: times("2026090703", "2026090704", "2026090725"), want: `"2026090725" is not a time`},
		// This is also an hour of 1788.
		"an epoch": {text: times("1788010100"), want: "[] [] <nil> workers: 13:28=4."},
	})
}
