package history_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	cloud "github.com/unreplay/unreplay/internal/google/googletest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func TestPrometheusLoginIsSentAndNeverShown(t *testing.T) {
	var logins []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		logins = append(logins, r.Header.Get("Authorization"))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	t.Setenv("UNREPLAY_PROMETHEUS_TOKEN", "hunter3")
	events := doubled(t, cloud.StallStart, cloud.StallEnd)
	for _, address := range []string{strings.Replace(server.URL, "//", "//me:hunter2@", 1), server.URL} {
		clitest.Run(t, "audit", events, "--prometheus", address, "--prometheus-query", "backlog=lag", "--format", "json").Want(3,
			"401; check the URL and the login").Without("hunter")
	}
	if got := strings.Join(logins, ", "); got != "Basic bWU6aHVudGVyMg==, Bearer hunter3" {
		t.Errorf("the server was sent %q", got)
	}
}
