package history_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// kafkaStart is minute 0 of a consumer's ten hours.
var kafkaStart = time.Date(2026, 9, 7, 0, 0, 0, 0, time.UTC)

const kafkaMinutes = 600

func minute(m int) time.Time { return kafkaStart.Add(time.Duration(m) * time.Minute) }

// scrape is what an exporter reports of a partition. It is nil where the series are absent.
type scrape struct{ offset, lag int }

// behind is a consumer that has committed all up to a minute, of a partition that gets 100 messages a minute.
func behind(m, committed int) *scrape {
	return &scrape{50_000 + 100*committed, 100 * (m - committed)}
}

func keepingUp(m int) *scrape { return behind(m, m) }

// during keeps up but for some minutes.
func during(from, to int, then func(m int) *scrape) func(int) *scrape {
	return func(m int) *scrape {
		if m >= from && m < to {
			return then(m)
		}
		return keepingUp(m)
	}
}

func fixed(offset, lag int) func(int) *scrape {
	return func(int) *scrape { return &scrape{offset, lag} }
}

var (
	stuck   = during(120, 240, func(m int) *scrape { return behind(m, 120) })
	rewound = during(300, 320, func(m int) *scrape { return behind(m, 120+10*(m-300)) })
)

// exported is a partition's two series. Its labels are written as in PromQL.
type exported struct {
	labels string
	at     func(minute int) *scrape
}

func sink(partition int, at func(int) *scrape, more ...string) exported {
	return exported{fmt.Sprintf(`consumergroup="sink",topic="orders",partition="%d"%s`, partition, strings.Join(more, "")), at}
}

// each gives the lag's samples and then the offset's.
func (e exported) each(visit func(name string, times []int64, values []int)) {
	var times []int64
	var lags, offsets []int
	for m := range kafkaMinutes {
		if s := e.at(m); s != nil {
			times, lags, offsets = append(times, minute(m).Unix()), append(lags, s.lag), append(offsets, s.offset)
		}
	}
	visit("kafka_consumergroup_lag", times, lags)
	visit("kafka_consumergroup_current_offset", times, offsets)
}

// savedReply is a reply of query_range, with the series whose names end as wanted.
func savedReply(t *testing.T, wanted string, partitions ...exported) string {
	var series []string
	for _, p := range partitions {
		labels := `"` + strings.NewReplacer(`="`, `":"`, `,`, `,"`).Replace(p.labels)
		p.each(func(name string, times []int64, values []int) {
			var pairs []string
			for i := range times {
				pairs = append(pairs, fmt.Sprintf(`[%d,"%d"]`, times[i], values[i]))
			}
			if strings.HasSuffix(name, wanted) {
				series = append(series, fmt.Sprintf(`{"metric":{"__name__":%q,%s},"values":[%s]}`, name, labels, strings.Join(pairs, ",")))
			}
		})
	}
	return clitest.Write(t, "reply.json", `{"status":"success","data":{"resultType":"matrix","result":[`+strings.Join(series, ",")+`]}}`)
}

func gather(t *testing.T, arguments ...string) audit.History {
	t.Helper()
	files, err := history.ReadFiles(arguments, google.Pipeline{}, kafkaStart, "")
	if err != nil {
		t.Fatal(err)
	}
	var sources []history.Source
	for _, file := range files {
		sources = append(sources, file)
	}
	evidence, err := history.Gather(t.Context(), sources, history.Recent(kafkaStart))
	if err != nil {
		t.Fatal(err)
	}
	return evidence.History
}

// inMinutes spells each episode with its minutes.
func inMinutes(h audit.History) string {
	since := func(at time.Time) int { return int(at.Sub(kafkaStart).Minutes()) }
	var all []string
	for _, e := range h.Episodes() {
		text := fmt.Sprintf("%s %d-%d", e.Kind, since(e.From), since(e.To))
		if !e.ReachedBack.IsZero() {
			text += fmt.Sprint(" back to ", since(e.ReachedBack))
		}
		if e.Open {
			text += " open"
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

// hidden takes some minutes out of a series.
func hidden(from, to int, at func(int) *scrape) func(int) *scrape {
	return func(m int) *scrape {
		if m >= from && m < to {
			return nil
		}
		return at(m)
	}
}

func TestWhatCommittedOffsetsShow(t *testing.T) {
	const other = `,instance="b"`
	slower := func(m int) *scrape { return behind(m, m-2) }
	hourly := func(m int) *scrape { return behind(m, m/60*60) }
	recreated := during(300, kafkaMinutes, func(m int) *scrape { return &scrape{100 * (m - 300), 0} })
	neverMoves := during(120, kafkaMinutes, func(m int) *scrape { return behind(m, 120) })
	quietNight := func(m int) *scrape {
		if m < 400 {
			return &scrape{7, 1 + 500*(m/399)}
		}
		return &scrape{m + 200, 0}
	}
	for name, test := range map[string]struct {
		second []exported
		want   string
	}{
		"all is well":               {[]exported{sink(1, keepingUp)}, ""},
		"one partition is stuck":    {[]exported{sink(1, stuck)}, "stall 120-240"},
		"unread while it is stuck":  {[]exported{sink(1, hidden(150, 200, stuck))}, "stall 120-240"},
		"it is stuck still":         {[]exported{sink(1, neverMoves)}, "stall 120-599 open"},
		"one partition is rewound":  {[]exported{sink(1, rewound)}, "seek 300-300 back to 110"},
		"rewound while unread":      {[]exported{sink(1, hidden(280, 305, rewound))}, "seek 305-305 back to 160"},
		"idle":                      {[]exported{sink(1, fixed(7, 0))}, ""},
		"idle behind a marker":      {[]exported{sink(1, quietNight)}, ""},
		"never committed":           {[]exported{sink(1, fixed(-1, -1))}, ""},
		"no commit for a while":     {[]exported{sink(1, during(100, 200, fixed(-1, -1)))}, ""},
		"a gap":                     {[]exported{sink(1, hidden(100, 200, keepingUp))}, ""},
		"it comes and goes":         {[]exported{sink(1, hidden(0, 100, hidden(400, kafkaMinutes, keepingUp)))}, ""},
		"it commits once an hour":   {[]exported{sink(1, hourly)}, ""},
		"the topic is made anew":    {[]exported{sink(1, recreated)}, ""},
		"the fresher exporter ends": {[]exported{sink(1, hidden(300, kafkaMinutes, keepingUp)), sink(1, slower, other)}, ""},
		"two exporters see a seek":  {[]exported{sink(1, rewound), sink(1, rewound, other)}, "seek 300-300 back to 110"},
		"a seek and new labels": {[]exported{sink(1, hidden(300, kafkaMinutes, keepingUp)), sink(1, hidden(0, 300, rewound), other)},
			"seek 300-300 back to 110"},
	} {
		partitions := append(slices.Clone(test.second), sink(0, keepingUp))
		read := gather(t, savedReply(t, "", partitions...))
		apart := gather(t, "backlog="+savedReply(t, "lag", partitions...), "committed_offset="+savedReply(t, "offset", partitions...))
		forms := map[string]audit.History{"one reply": read, "two replies": apart}
		for _, file := range []string{"saved.csv", "saved.json"} {
			path := filepath.Join(t.TempDir(), file)
			if err := history.Save(path, read); err != nil {
				t.Fatal(err)
			}
			forms[file] = gather(t, path)
		}
		for form, h := range forms {
			if got := inMinutes(h); got != test.want {
				t.Errorf("%s, from %s: got %q, want %q", name, form, got, test.want)
			}
		}
	}
}

func TestASumThatLosesAPartitionIsNoSeek(t *testing.T) {
	sum := func(second func(int) *scrape) exported {
		return exported{`consumergroup="sink"`, func(m int) *scrape {
			all := keepingUp(m)
			if s := second(m); s != nil {
				all.offset, all.lag = all.offset+s.offset, s.lag
			}
			return all
		}}
	}
	lost := sum(hidden(400, 420, keepingUp))
	for want, h := range map[string]audit.History{
		"":                         gather(t, savedReply(t, "", lost), savedReply(t, "offset", lost)),
		"seek 300-300 back to 204": gather(t, savedReply(t, "", sum(rewound))),
	} {
		if got := inMinutes(h); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	clitest.Run(t, "audit", doubled(t, minute(120), minute(240)), "--history", savedReply(t, "offset", lost)).
		Want(1, "Cause unknown", "with no sum()")
}

func TestCommittedOffsetsInAPlainFile(t *testing.T) {
	text := "time,backlog,committed_offset\n"
	for m := range kafkaMinutes {
		s := during(50, 60, fixed(-1, -1))(m)
		if m >= 60 {
			s = stuck(m)
		}
		text += fmt.Sprintf("%s,%d,%d\n", minute(m).Format(time.RFC3339), s.lag, s.offset)
	}
	saved := filepath.Join(t.TempDir(), "saved.csv")
	for _, flags := range [][]string{{"--history", clitest.Write(t, "lag.csv", text), "--save-history", saved}, {"--history", saved}} {
		clitest.Run(t, append([]string{"audit", doubled(t, minute(120), minute(240))}, flags...)...).
			Want(1, "Stall (weak match). A committed offset stood still while its lag climbed from 2026-09-07 02:00 to 2026-09-07 04:00")
	}
	// The first release would leave out the new columns, and must refuse the file instead.
	if written, _ := os.ReadFile(saved); !strings.HasSuffix(string(written), ",2\n") {
		t.Errorf("the saved history is not of version 2:\n%.200s", written)
	}
}

func TestConsumerGroupsAreNeverMixed(t *testing.T) {
	events := doubled(t, minute(120), minute(300))
	reply := savedReply(t, "", sink(0, rewound), exported{`consumergroup="search",topic="orders",partition="0"`, keepingUp})
	run := func(flags ...string) clitest.Result {
		return clitest.Run(t, append([]string{"audit", events}, flags...)...)
	}
	run("--history", reply).Want(2, "search and sink; pick with --consumer-group")
	run("--history", reply, "--consumer-group", "snk").Want(2, `Did you mean "sink"?`)
	run("--history", reply, "--consumer-group", "search").Want(1, "Cause unknown")
	run("--history", reply, "--consumer-group", "sink").
		Want(1, "Seek (weak match). The committed offsets went back by at least 17,900 at 2026-09-07 05:00", `1 partition: 0 of "orders"`)
	run("--consumer-group", "sink").Want(2, "--consumer-group needs --prometheus")
}
