package google

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/api/googleapi"
)

// refusing answers in the test's own process, so that its clock can be a fake one.
type refusing struct {
	status           int
	body, retryAfter string
	until            time.Time
}

func (r refusing) RoundTrip(*http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	if time.Now().Before(r.until) {
		w.Header().Set("Retry-After", r.retryAfter)
		w.WriteHeader(r.status)
		_, _ = io.WriteString(w, r.body)
	}
	return w.Result(), nil
}

func TestHowLongACallIsTried(t *testing.T) {
	const rateLimit = `{"error":{"code":403,"errors":[{"reason":"rateLimitExceeded"}]}}`
	for name, c := range map[string]struct {
		refusing
		lasts, took time.Duration
		says        string
	}{
		"a minute's quota":       {refusing{status: 429}, time.Minute, 63 * time.Second, ""},
		"a quota for good":       {refusing{status: 429}, time.Hour, 63 * time.Second, "429 Too Many Requests, 7 times in a row"},
		"a stated wait":          {refusing{status: 429, retryAfter: "90"}, 90 * time.Second, 90 * time.Second, ""},
		"too long a stated wait": {refusing{status: 429, retryAfter: "86400"}, time.Hour, 0, "429"},
		"BigQuery's rate limit":  {refusing{status: 403, body: rateLimit}, 10 * time.Second, 15 * time.Second, ""},
		"an outage":              {refusing{status: 503}, time.Hour, 3 * time.Second, "503 Service Unavailable, 5 times in a row"},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			c.until = start.Add(c.lasts)
			client := &http.Client{Transport: boundedTransport{c.refusing}}
			_, err := Call(t.Context(), "It", func(ctx context.Context) (bool, error) {
				request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1/", nil)
				response, err := client.Do(request)
				if err != nil {
					return false, err
				}
				defer googleapi.CloseBody(response)
				return true, googleapi.CheckResponse(response)
			})
			if took := time.Since(start); took != c.took || (err == nil) != (c.says == "") || err != nil && !strings.Contains(err.Error(), c.says) {
				t.Errorf("%s: got %v after %s, want %q after %s", name, err, took, c.says, c.took)
			}
		})
	}
}
