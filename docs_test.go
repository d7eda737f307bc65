//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/unreplay/unreplay/internal/config/tolerance"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/internal/google/googletest"
)

var (
	fenced = regexp.MustCompile("(?ms)^```(\\w+) ?([\\w.]*)\n(.*?)^```$")
	// shown is a command of ours at the start of a line, with its continuations and its comment.
	shown    = regexp.MustCompile(`(?m)^[ $-]*(?:\w+=\S+ )?(unreplay (?:.*\\\n)*.*)$`)
	expected = regexp.MustCompile(`# exits (\d)`)
	// remote marks a command that would call a server or a cloud, and so is never run.
	remote = regexp.MustCompile(`://|--(project|subscription|job)\b`)
	// randomID ends the name of a quarantine.
	randomID = regexp.MustCompile(`unreplay_q_\w+`)
	link     = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func pages() []string {
	docs, _ := filepath.Glob("docs/*.md")
	return append(docs, "README.md")
}

// runShown runs a command line with extra arguments after each call of unreplay.
func runShown(t *testing.T, folder, line, extra string, env ...string) (output string, code int) {
	t.Helper()
	command := exec.Command("sh", "-c", `unreplay() { command unreplay "$@" `+extra+"; }\n"+line)
	command.Dir, command.Env = folder, append(os.Environ(), append(env, "GITHUB_ACTIONS=")...)
	text, _ := command.CombinedOutput()
	return string(text), command.ProcessState.ExitCode()
}

// Commands on the demo, and on files that a page shows, are run in their order. Those that name a
// reader's own table or project cannot be, and have their command and flags checked.
func TestDocumentedCommands(t *testing.T) {
	demo := t.TempDir()
	if output, code := runShown(t, demo, "unreplay demo --scale 0.002", "--quiet"); code != 0 {
		t.Fatal(output)
	}
	for _, page := range pages() {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			for _, block := range fenced.FindAllStringSubmatch(readText(t, page), -1) {
				language, name, body := block[1], block[2], block[3]
				switch {
				case name != "":
					if err := os.WriteFile(filepath.Join(folder, name), []byte(body), 0o600); err != nil {
						t.Fatal(err)
					}
				case language == "console":
					line, want, _ := strings.Cut(strings.TrimPrefix(body, "$ "), "\n")
					if got, _ := runShown(t, folder, line, "--quiet"); !strings.HasPrefix(got, want) {
						t.Errorf("%s prints:\n%s", line, got)
					}
				case language == "sh":
					runBlock(t, demo, folder, body)
				}
			}
		})
	}
}

// namesLocalFile reports whether a block names a file that its page has shown, or that an earlier command wrote.
func namesLocalFile(folder, body string) bool {
	return slices.ContainsFunc(strings.Fields(body), func(word string) bool {
		info, err := os.Stat(filepath.Join(folder, word))
		return err == nil && !info.IsDir()
	})
}

func runBlock(t *testing.T, demo, folder, body string) {
	onDemo := strings.Contains(body, "unreplay-demo/")
	if _, missing := os.Stat(filepath.Join(folder, "unreplay-demo")); onDemo && missing != nil {
		if err := os.CopyFS(folder, os.DirFS(demo)); err != nil {
			t.Fatal(err)
		}
	}
	isLocal := (onDemo || namesLocalFile(folder, body)) && !remote.MatchString(body)
	for _, match := range shown.FindAllStringSubmatch(body, -1) {
		line, want, extra := match[1], 0, "--help"
		if isLocal {
			if extra = "--quiet"; regexp.MustCompile(`^unreplay dedupe (apply|undo|purge)`).MatchString(line) {
				extra = "--yes" // There is no terminal to ask at.
			}
			if code := expected.FindStringSubmatch(line); code != nil {
				want, _ = strconv.Atoi(code[1])
			}
		} else {
			line, _, _ = strings.Cut(strings.ReplaceAll(line, " | ", " >"), " >")
		}
		if output, code := runShown(t, folder, line, extra); code != want {
			t.Errorf("%s exits %d:\n%s", line, code, output)
		}
	}
}

// Each block of text in the manual is part of what these commands print.
func TestManualShowsTheRealDemo(t *testing.T) {
	printed, _ := runShown(t, t.TempDir(), `unreplay demo
		unreplay scan unreplay-demo/warehouse.duckdb
		unreplay scan unreplay-demo/warehouse.duckdb --tables orders
		unreplay dedupe plan unreplay-demo/warehouse.duckdb --table user_interactions --plan-file plan.json
		unreplay dedupe apply plan.json --yes
		command unreplay alerts --history unreplay-demo/history.csv`, "--quiet")
	printed = randomID.ReplaceAllString(printed, "ID")
	for _, page := range pages() {
		for _, block := range fenced.FindAllStringSubmatch(readText(t, page), -1) {
			if block[1] == "text" && !strings.Contains(printed, randomID.ReplaceAllString(block[3], "ID")) {
				t.Errorf("%s shows what the demo does not print:\n%s\nIt prints:\n%s", page, block[3], printed)
			}
		}
	}
}

func TestReferenceHasTheFindingCodes(t *testing.T) {
	reference := readText(t, "docs/reference.md")
	for _, code := range tolerance.Codes() {
		if !strings.Contains(reference, "`"+code+"`") {
			t.Errorf("docs/reference.md lacks the finding %s", code)
		}
	}
}

func TestLinks(t *testing.T) {
	for _, page := range pages() {
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(readText(t, page), ""), -1) {
			target := filepath.Join(filepath.Dir(page), match[1])
			if match[1] == "" {
				target = page
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if heading := "(?im)^#+ " + strings.ReplaceAll(match[2], "-", ".+") + "$"; match[2] != "" &&
				!regexp.MustCompile(heading).MatchString(readText(t, target)) {
				t.Errorf("%s: %s has no heading %s", page, target, match[2])
			}
		}
	}
}

func TestDocumentedConfiguration(t *testing.T) {
	folder := t.TempDir()
	for _, block := range fenced.FindAllStringSubmatch(readText(t, "docs/scheduling.md"), -1) {
		if block[1] == "yaml" {
			_ = os.WriteFile(filepath.Join(folder, "unreplay.yaml"), []byte(block[3]), 0o600)
		}
	}
	// The first table is priced only after every table's settings have been read.
	output, _ := runShown(t, folder, "unreplay audit --dry-run", "--endpoint http://127.0.0.1:1", "GCP_PROJECT=p")
	if !strings.Contains(output, "clicks could not be priced") {
		t.Error(output)
	}
}

func TestSchedulingExamples(t *testing.T) {
	warehouse, cloud := bqtest.NewServer(t), googletest.Reference(t, 0)
	address, _ := url.Parse(warehouse.URL)
	cloud.Mux.Handle("/bigquery/", httputil.NewSingleHostReverseProxy(address))
	var posts atomic.Int32
	chat := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { posts.Add(1) }))
	defer chat.Close()
	for table, columns := range map[[2]string]string{
		{"events", "user_interactions"}: "event_id STRING, event_timestamp TIMESTAMP",
		{"sales", "orders"}:             "order_id STRING, created_at TIMESTAMP, loaded_at TIMESTAMP",
	} {
		warehouse.Run(fmt.Sprintf("CREATE TABLE `%s`.`%s`.`%s` (%s)", googletest.Project, table[0], table[1], columns))
	}
	warehouse.Direct(`INSERT INTO "` + googletest.Project +
		`.events.user_interactions" (event_id, event_timestamp) VALUES ('a', '2026-10-14'), ('a', '2026-10-14')`)
	for _, example := range []string{"github-actions.yml", "gitlab-ci.yml", "cron-audit.sh"} {
		folder := t.TempDir()
		_ = os.WriteFile(filepath.Join(folder, "unreplay.yaml"), []byte(readText(t, "examples/unreplay.yaml")), 0o600)
		script, want := readText(t, filepath.Join("examples", example)), "exit 1\nexit 0\nexit 0\nexit 0\n"
		if strings.HasSuffix(example, ".sh") {
			want = "The audit has findings."
		} else {
			lines := shown.FindAllStringSubmatch(script, -1)
			script = "mkdir reports\n"
			for _, line := range lines {
				script += line[1] + " >>log; echo exit $?\n"
			}
			script += "grep -c 'type=\"copies\"' reports/junit.xml"
			want += "1\n"
		}
		posts.Store(0)
		output, _ := runShown(t, folder, script, "--quiet --now 2026-10-15T06:00:00Z --endpoint "+cloud.URL,
			"GCP_PROJECT="+googletest.Project, "UNREPLAY_WEBHOOK="+chat.URL)
		ledger := readText(t, filepath.Join(folder, "unreplay-ledger.json"))
		if !strings.HasPrefix(output, want) || posts.Load() != 1 || !strings.Contains(ledger, `"code":"copies"`) {
			t.Errorf("%s posts %d times, keeps %s and prints:\n%s", example, posts.Load(), ledger, output)
		}
	}
}
