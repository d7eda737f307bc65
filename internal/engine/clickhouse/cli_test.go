package clickhouse_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/clickhouse/chtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

const (
	eventColumns = " (event_id String, event_timestamp DateTime('UTC'), page String, amount UInt32) "
	plainTable   = eventColumns + "ENGINE = MergeTree PARTITION BY toDate(event_timestamp) ORDER BY event_id"
	// someEvents selects so many events, an hour apart.
	someEvents = " SELECT concat('e', toString(number)), toDateTime('2026-09-01', 'UTC') + number * 3600, '/', 1 FROM numbers"
)

// rig is a database of its own, and the program pointed at its table events.
type rig struct {
	*chtest.Server
	t                   *testing.T
	database, url, plan string
}

func newRig(t *testing.T, server *chtest.Server, database string, statements ...string) rig {
	r := rig{server, t, database, server.URL(chtest.Owner, database), filepath.Join(t.TempDir(), "plan.json")}
	server.Do("CREATE DATABASE " + database)
	r.do(statements...)
	return r
}

// replayedRig has 60 events and 10 copies.
func replayedRig(t *testing.T, server *chtest.Server, database string) rig {
	return newRig(t, server, database, "CREATE TABLE @events"+plainTable+chtest.Repairable,
		"INSERT INTO @events"+someEvents+"(60)", "INSERT INTO @events"+someEvents+"(20, 10)")
}

// do runs statements in which @ stands for the database.
func (r rig) do(statements ...string) (rows string) {
	r.t.Helper()
	for _, sql := range statements {
		var err error
		if rows, err = r.Try(strings.ReplaceAll(sql, "@", r.database+".")); err != nil {
			r.t.Fatal(err)
		}
	}
	return rows
}

func (r rig) want(sql, want string) {
	r.t.Helper()
	if got := r.do(sql); got != want {
		r.t.Fatalf("%s: got %q, want %q", sql, got, want)
	}
}

func (r rig) run(command string, flags ...string) clitest.Result {
	args := append(strings.Fields(command), r.url, "--now", "2026-09-04", "--table", "events")
	return clitest.Run(r.t, append(args, flags...)...)
}

func (r rig) mustPlan(flags ...string) clitest.Result {
	r.t.Helper()
	return r.run("dedupe plan", append(flags, "--plan-file", r.plan)...).Want(0)
}

func (r rig) act(action string) clitest.Result {
	if action == "validate" {
		return clitest.Run(r.t, "dedupe", action, r.plan)
	}
	return clitest.Run(r.t, "dedupe", action, r.plan, "--yes")
}

func TestPasswordsStaySecret(t *testing.T) {
	server := start(t)
	r := replayedRig(t, server, "secret")
	t.Setenv("CLICKHOUSE_PASSWORD", "")
	for _, url := range []string{r.url, server.HTTPURL(chtest.Owner, r.database)} {
		r.url = strings.Replace(url, "@", ":s3cret%2Fpa%40ss@", 1)
		r.run("audit").Want(1, "10 copies").Without("s3cret")
		r.url = strings.Replace(url, "@", ":s3cret-wrong@", 1)
		r.run("audit").Want(3, "CLICKHOUSE_PASSWORD").Without("s3cret")
		r.url = strings.Replace(url, "@", ":"+chtest.Password+"@", 1)
		r.run("audit").Want(2, "percent-encode").Without("s3cret", "pa@ss")
	}
	r.url = server.URL(chtest.Owner, r.database) + "?password=s3cret%2Fpa%40ss"
	r.mustPlan()
	if saved, err := os.ReadFile(r.plan); err != nil || strings.Contains(string(saved), "s3cret") {
		t.Errorf("the plan holds the password, or cannot be read: %v", err)
	}
	server.Crash()
	r.url = server.HTTPURL(chtest.Owner, r.database) + "&password=s3cret"
	r.run("audit").Want(3, "cannot talk to ClickHouse").Without("s3cret")
}
