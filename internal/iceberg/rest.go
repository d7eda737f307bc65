package iceberg

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// replyTimeout is how long a catalog may take to begin its reply.
const replyTimeout = 2 * time.Minute

// rest sends a catalog's requests. Only reads are ever sent again.
type rest struct {
	login        *login
	once, looped *http.Client
}

func newREST(ctx context.Context, address Address) (rest, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = replyTimeout
	signed, err := newLogin(ctx, address, transport)
	if err != nil {
		return rest{}, err
	}
	retrying := retryablehttp.NewClient()
	retrying.HTTPClient = &http.Client{Transport: signed}
	retrying.Logger = nil
	retrying.RetryWaitMin = 200 * time.Millisecond
	retrying.ErrorHandler = retryablehttp.PassthroughErrorHandler
	retrying.CheckRetry = func(ctx context.Context, reply *http.Response, err error) (bool, error) {
		if errors.Is(err, errLogin) {
			return false, nil
		}
		return retryablehttp.DefaultRetryPolicy(ctx, reply, err)
	}
	// A redirect would turn a commit into a read, whose success says nothing.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return rest{signed, &http.Client{Transport: signed, CheckRedirect: stay}, retrying.StandardClient()}, nil
}

// refusal is a reply that is no success.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string {
	text := fmt.Sprintf("the catalog answered %d %s", r.status, http.StatusText(r.status))
	if r.message != "" {
		text += fmt.Sprintf(" (%.300s)", r.message)
	}
	if r.status == http.StatusUnauthorized {
		text += ". " + LoginAdvice
	}
	return text
}

// statusOf is 0 if no reply came.
func statusOf(err error) int {
	refused, _ := errors.AsType[refusal](err)
	return refused.status
}

func (r rest) get(ctx context.Context, address string, query url.Values, reply any) error {
	if len(query) > 0 {
		address += "?" + query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	body, err := send(r.looped, request)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, reply); err != nil {
		return fmt.Errorf("the reply is not an Iceberg REST catalog's; check its address (%w)", err)
	}
	return nil
}

func (r rest) post(ctx context.Context, address string, message any) error {
	body, err := json.Marshal(message)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	_, err = send(r.once, request)
	return err
}

func send(client *http.Client, request *http.Request) ([]byte, error) {
	request.Header.Set("User-Agent", "unreplay")
	request.Header.Set("X-Iceberg-Access-Delegation", "vended-credentials")
	reply, err := client.Do(request)
	if err != nil {
		// Each client puts the address before the cause.
		for failed, ok := errors.AsType[*url.Error](err); ok; failed, ok = errors.AsType[*url.Error](err) {
			if errors.Is(err, errLogin) && !errors.Is(failed.Err, errLogin) {
				break
			}
			err = failed.Err
		}
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }() // It was only read.
	body, err := io.ReadAll(reply.Body)
	if reply.StatusCode/100 == 2 {
		return body, err
	}
	var said struct{ Error struct{ Message string } }
	_ = json.Unmarshal(body, &said) // A gateway's reply may be no JSON.
	// The message of a failed login may repeat the token.
	_, token, _ := strings.Cut(reply.Request.Header.Get("Authorization"), " ")
	if reply.StatusCode == http.StatusUnauthorized || (token != "" && strings.Contains(said.Error.Message, token)) {
		said.Error.Message = ""
	}
	return nil, refusal{reply.StatusCode, said.Error.Message}
}
