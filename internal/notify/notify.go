// Package notify tells a webhook what is new in an audit.
package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/report"
)

// Format is what is posted.
type Format string

// The formats: {"text": "…"} for a chat, and the audit.
const (
	Text Format = "text"
	JSON Format = "json"
)

const (
	retries = 3
	// firstPause doubles with each try. A server may ask for a longer pause, up to longestPause.
	firstPause, longestPause = 500 * time.Millisecond, 20 * time.Second
	tryTimeout               = 10 * time.Second
)

// Webhook is where news goes. Its address is a secret, so no error repeats any part of it.
type Webhook struct {
	address string
	format  Format
}

// New checks the address.
func New(address string, format Format) (*Webhook, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return nil, fault.Inputf("--notify needs a URL that starts with https://, with no quote or space around it. " +
			"It is not shown, as it is a secret")
	}
	return &Webhook{address, format}, nil
}

// quotedValue is how an error shows a row's value that cannot be read, or advises on it. A chat has more readers than the table.
var quotedValue = regexp.MustCompile(`(?s)(holds|such as) "(?:[^"\\]|\\.)*"|(give --null) .*`)

// Post sends one message, unless the result has no news.
func (w *Webhook) Post(ctx context.Context, result audit.Result) error {
	if !slices.ContainsFunc(result.Tables, hasNews) {
		return nil
	}
	result.Tables = slices.Clone(result.Tables)
	for i, table := range result.Tables {
		result.Tables[i].Error = quotedValue.ReplaceAllString(table.Error, `$1$2 "…"`)
	}
	var body bytes.Buffer
	var err error
	if w.format == JSON {
		err = report.Write(&body, result, nil, report.Options{Format: report.JSON})
	} else {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(map[string]string{"text": message(result.Tables)})
	}
	if err != nil {
		return err
	}
	if problem := w.send(ctx, body.Bytes()); problem != "" {
		return fault.Both(ctx.Err(), fmt.Errorf("the notification was not delivered: the webhook of --notify %s", problem))
	}
	return nil
}

// send says what went wrong, if anything did.
func (w *Webhook) send(ctx context.Context, body []byte) (problem string) {
	client := retryablehttp.NewClient()
	client.Logger = nil
	client.RetryMax = retries
	client.Backoff = func(_, _ time.Duration, try int, reply *http.Response) time.Duration {
		return min(longestPause, retryablehttp.DefaultBackoff(firstPause, longestPause, try, reply))
	}
	client.ErrorHandler = retryablehttp.PassthroughErrorHandler
	client.HTTPClient.Timeout = tryTimeout
	// A redirect would turn the post into a request with no message, or send it where the user did not say.
	client.HTTPClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	defer client.HTTPClient.CloseIdleConnections()
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, w.address, body)
	if err != nil {
		return describe(err)
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := client.Do(request)
	if reply == nil {
		return describe(err)
	}
	_ = reply.Body.Close() // It is not read, as it may repeat the address.
	if reply.StatusCode >= http.StatusMultipleChoices {
		return fmt.Sprintf("answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	return ""
}

func describe(err error) string {
	_, isUnknown := errors.AsType[*net.DNSError](err)
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	failed, _ := errors.AsType[*url.Error](err)
	switch {
	case isUnknown:
		return "is on a host that could not be found"
	case isUntrusted:
		return "has a certificate that this machine does not trust"
	case failed != nil && failed.Timeout():
		return "did not answer in time"
	}
	return "could not be reached"
}
