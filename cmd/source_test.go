package cmd_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

const oneEvent = "event_id,event_timestamp\na,2026-09-07 10:00:00\n"

// secretSources gives what is said of each. None is understood, so nothing is connected to.
var secretSources = map[string]string{
	`"postgres://me:hunter2@127.0.0.1:1/db"`:                    "a quote or a space",
	`'postgres://me:a b hunter2@127.0.0.1:1/db'`:                "a quote or a space",
	" postgres://me:hunter2@127.0.0.1:1/db":                     "a quote or a space",
	"jdbc:postgresql://127.0.0.1:1/db?user=me&password=hunter2": "a JDBC URL",
	"jdbc:oracle:thin:me/hunter2@127.0.0.1:1:db":                "a JDBC URL",
	"host=127.0.0.1 port=1 password=hunter2 dbname=shop.db":     "connection settings",
	`host=127.0.0.1 password='a\'  hunter2*'`:                   "not shown",
	"password=hunter2": "connection settings",
	"Driver={PostgreSQL};Server=127.0.0.1;Pwd={a hunter2};": "connection settings",
	"POSTGRES://me:hunter2@127.0.0.1:1/db":                  "postgres://USER@HOST",
	"postgresql+psycopg2://me:hunter2@127.0.0.1:1/db":       "postgres://USER@HOST",
	"postgres:/me:hunter2@127.0.0.1:1/db":                   "a login",
	"mysql://me:hunter2@127.0.0.1:1/db":                     "mysql:// and is not supported",
	"me:hunter2@tcp(127.0.0.1:1)/db":                        "a login",
	"me:a/b hunter2@127.0.0.1:1/db":                         "a login",
	"s3://bucket/a.csv?s3_secret_access_key=hunter2":        "s3:// and is not supported",
	"md:shop?motherduck_token=hunter2":                      "connection settings",
	"bq://me:hunter2@p.d.t":                                 "bq://project.dataset.table",
	"bq://p.d.t?token=hunter2":                              "bq://project.dataset.table",
}

func TestSecretSourceOnTheCommandLine(t *testing.T) {
	t.Chdir(t.TempDir())
	for source, advice := range secretSources {
		for _, command := range []string{"audit", "audit --table t --format json --save audit.json", "dedupe plan", "init"} {
			args := append(strings.Fields(command), source, "--endpoint", "http://127.0.0.1:1")
			clitest.Run(t, args...).Want(2, advice).Without("hunter2")
		}
		for _, misplaced := range []string{"", "dedupe", "dedupe validate", "report", "alerts", "audit --config"} {
			clitest.Run(t, append(strings.Fields(misplaced), source)...).Want(2).Without("hunter2")
		}
	}
	if written, _ := os.ReadDir("."); len(written) > 0 {
		t.Errorf("%s was written", written[0].Name())
	}
}

func TestSecretSourceInAConfiguration(t *testing.T) {
	folder := filepath.Dir(clitest.Write(t, "events.csv", oneEvent))
	config := filepath.Join(folder, "unreplay.yaml")
	saved := filepath.Join(folder, "audit.json")
	summary := filepath.Join(folder, "summary.md")
	t.Setenv("GITHUB_ACTIONS", "true")
	t.Setenv("GITHUB_STEP_SUMMARY", summary)
	for source, advice := range secretSources {
		text := "version: 1\ndefaults: {endpoint: 'http://127.0.0.1:1'}\n" +
			"tables:\n- name: secret\n  source: " + strconv.Quote(source) + "\n"
		if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, format := range []string{"table", "json", "junit", "markdown", "html", "csv"} {
			clitest.Run(t, "audit", "--config", config, "--format", format, "--save", saved).Want(3, advice).Without("hunter2")
		}
		clitest.Run(t, "audit", "@secret", "--config", config).Want(2, advice).Without("hunter2")
		clitest.Run(t, "dedupe", "plan", "@secret", "--config", config).Want(2, advice).Without("hunter2")
		for _, path := range []string{saved, summary} {
			if text, _ := os.ReadFile(path); len(text) == 0 || strings.Contains(string(text), "hunter2") {
				t.Fatalf("for %s, %s holds:\n%s", source, path, text)
			}
		}
	}
}

func TestSecretSourceStopsNoOtherTable(t *testing.T) {
	events := clitest.Write(t, "events.csv", oneEvent)
	config := clitest.Write(t, "unreplay.yaml",
		"version: 1\ntables:\n- {name: a, source: Pwd=x}\n- {name: b, source: "+events+"}\n")
	tables := clitest.Decode[audit.Result](clitest.Run(t, "audit", "--config", config, "--format", "json").Want(3)).Tables
	if tables[0].Source != "(not shown)" || tables[1].Status != audit.StatusClean {
		t.Errorf("the first source is %q, and the second table is %s", tables[0].Source, tables[1].Status)
	}
}

func TestPasswordAddedToAPostgresURL(t *testing.T) {
	const url = "postgres://me:x@127.0.0.1:1/db"
	for _, tail := range []string{";password=hunter2", " password=hunter2", "?user=me;Pwd=hunter2", "?a=password%3Dhunter2"} {
		clitest.Run(t, "audit", url+tail, "--table", "t").Want(2, "cannot be read").Without("hunter2")
	}
	clitest.Run(t, "audit", url+"?pwd=hunter2", "--table", "t", "--format", "json").Want(3).Without("hunter2")
}

func TestOrdinaryPathsAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"events.csv", "me@work; old/10:00 a=b.csv", "me@work; old/events.csv"} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(oneEvent), 0o600); err != nil {
			t.Fatal(err)
		}
		clitest.Run(t, "audit", path).Want(0, filepath.Base(path))
	}
	clitest.Run(t, "audit", "me@*/10:* a=b.csv").Want(0, "1 row")
	clitest.Run(t, "audit", "evnts.csv").Want(2, "evnts.csv does not exist. Did you mean events.csv?")
	clitest.Run(t, "audit", "me@work; old/evnts.csv").Want(2, "Did you mean me@work; old/events.csv?")
	for _, missing := range []string{"Zoë's (2).csv", "out/day=2026-09-07/*.csv", "/no/shop.duckdb", "logs/*.{csv,tsv}"} {
		clitest.Run(t, "audit", missing).Want(2, missing)
	}
}
