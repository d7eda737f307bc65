package cmd_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

const hookSecret = "T0ken-of-the-hook"

// chat is a webhook on loopback. It answers with the statuses in turn, and then with 200.
type chat struct {
	url      string
	mutex    sync.Mutex
	statuses []int
	posts    []string
}

func newChat(t *testing.T, statuses ...int) *chat {
	c := &chat{statuses: statuses}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if len(c.statuses) > 0 {
			w.Header().Set("Location", r.URL.Path)
			w.Header().Set("Retry-After", "0")
			http.Error(w, "no such hook: "+r.URL.Path, c.statuses[0])
			c.statuses = c.statuses[1:]
			return
		}
		body, _ := io.ReadAll(r.Body)
		c.posts = append(c.posts, string(body))
	}))
	t.Cleanup(server.Close)
	c.url = server.URL + "/hooks/" + hookSecret
	return c
}

// wantPost takes what has been posted, which must be one message with all the texts, or nothing if there are none.
func (c *chat) wantPost(t *testing.T, texts ...string) string {
	t.Helper()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	posts := c.posts
	c.posts = nil
	if len(posts) != min(1, len(texts)) {
		t.Fatalf("got the posts %q, want %q", posts, texts)
	}
	var message struct{ Text string }
	for _, text := range texts {
		if err := json.Unmarshal([]byte(posts[0]), &message); err != nil || !strings.Contains(message.Text, text) {
			t.Fatalf("want %q in:\n%s", text, posts[0])
		}
	}
	return message.Text
}

func TestOnlyNewsIsPosted(t *testing.T) {
	t.Parallel()
	f, hook := duckFeed(t), newChat(t, 429, 503)
	notify := []string{"--notify", hook.url, "--owner", "Data platform"}
	f.nightly(notify...).Want(0)
	hook.wantPost(t)

	f.exec(f.flow(1) + f.replay(f.on(20)))
	f.nightly().Want(1) // Someone looks by hand, which must not use up the news.
	f.nightly(notify...).Want(1).Without(hookSecret)
	hook.wantPost(t, "1 new finding", "events", "Owner: Data platform", "288 copies", "Cause: unknown", "\nunreplay dedupe plan ")
	f.nightly(notify...).Want(1)
	hook.wantPost(t)

	f.nightly(append(notify, "--key", "absent")...).Want(2)
	hook.wantPost(t, "1 table could not be audited", `no column "absent"`)
	f.exec(repairByHand("TRUE"))
	f.nightly(notify...).Want(0)
	hook.wantPost(t, "1 resolved finding", "Resolved, copies. When last seen: 288 copies")
	if ledger, _ := os.ReadFile(f.ledger); strings.Contains(string(ledger), hookSecret) {
		t.Error("the ledger holds the webhook")
	}
}

func TestUndeliveredNewsIsSentNextTime(t *testing.T) {
	t.Parallel()
	path := clitest.Write(t, "events.csv", "event_id\n1\n1\n")
	hook := newChat(t, 503, 503, 503, 503, 404, 302)
	run := []string{"audit", path, "--ledger", filepath.Join(t.TempDir(), "ledger.json"), "--notify", hook.url}
	for _, status := range []string{"503 Service Unavailable", "404 Not Found", "302 Found"} {
		clitest.Run(t, run...).Want(3, "1 copy", status, "will send its news").Without(hookSecret)
		hook.wantPost(t)
	}
	clitest.Run(t, append(run, "--notify-format", "json")...).Want(1, "Open since")
	var posted audit.Result
	check(t, json.Unmarshal([]byte(hook.posts[0]), &posted))
	if got := news(posted.Tables[0]); got != "copies 1 new" {
		t.Errorf("it posted %s", got)
	}
	hook.posts = nil
	clitest.Run(t, run...).Want(1)
	hook.wantPost(t)
}

func TestTheWebhookIsNeverShownOrSaved(t *testing.T) {
	t.Parallel()
	path, hook := clitest.Write(t, "events.csv", "event_id\na1\nb2\nc3\n"), newChat(t)
	for _, address := range []string{"chat.example.com/" + hookSecret, "'" + hook.url + "'", "ftp://127.0.0.1/" + hookSecret} {
		clitest.Run(t, "audit", path, "--notify", address).Want(2, "needs a URL").Without(hookSecret)
	}
	config := filepath.Join(t.TempDir(), "unreplay.yaml")
	clitest.Run(t, "scan", path, "--notify", hook.url, "--write-config", config).Want(0).Without(hookSecret)
	if text, _ := os.ReadFile(config); strings.Contains(string(text), hookSecret) {
		t.Error("the configuration holds the webhook")
	}
	clitest.Run(t, "audit", path, "--output", "--notify", hook.url).Want(2).Without(hookSecret)
	clitest.Run(t, "audit", "--owner", "--notify", hook.url).Want(2).Without(hookSecret)
}

func TestUsersTextStaysTextInAChat(t *testing.T) {
	t.Parallel()
	path, hook := clitest.Write(t, "```<!channel>.csv", "event_id,<@U1> @here\n1,a\n1,b\n"), newChat(t)
	clitest.Run(t, "audit", path, "--notify", hook.url, "--owner", "@everyone\n<https://a.example|b> & co").Want(1)
	text := hook.wantPost(t, "&lt;!channel&gt;.csv", "&amp; co", "The command is in the run's output.")
	for markup, times := range map[string]int{"<": 0, "@here": 0, "@everyone": 0, "```": 2} {
		if strings.Count(text, markup) != times {
			t.Errorf("want %s %d times in:\n%s", markup, times, text)
		}
	}
}

func TestAnAcceptedFindingComesAndGoesUntold(t *testing.T) {
	t.Parallel()
	f, hook := duckFeed(t), newChat(t)
	const entry = "- {name: t, table: events, arrival_column: loaded_at, accept: [{code: stale, reason: loaded by hand}]}\n"
	late := f.flow(1)
	wantNews(t, f.configured(entry, "--notify", hook.url), 0, "stale 1 new")
	f.exec(late)
	wantNews(t, f.configured(entry, "--notify", hook.url), 0, "stale 1 resolved")
	hook.wantPost(t)
}

func TestAnErrorTakesNoRowsValueToAChat(t *testing.T) {
	t.Parallel()
	path, hook := clitest.Write(t, "events.csv", "event_id,at,who\n1,2026-09-07,\"ann \"\"secret\"\" lee\"\n"), newChat(t)
	for _, flag := range []string{"--time-column", "--arrival-column", "--revision-column", "--measure"} {
		clitest.Run(t, "audit", path, "--time-column", "at", "--from", "2026-09-01", flag, "who", "--notify", hook.url).Want(2, "secret")
		if text := hook.wantPost(t, `column "who"`); strings.Contains(text, "secret") {
			t.Errorf("%s: it posted %s", flag, text)
		}
	}
}
