package google

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"google.golang.org/api/googleapi"
)

const (
	requestTimeout = time.Minute
	// callTimeout bounds one call, with its retries and its pages.
	callTimeout = 10 * time.Minute
	// maxAttempts is how many requests in a row may fail within a call.
	maxAttempts = 5
	// firstPause doubles with each attempt.
	firstPause = 200 * time.Millisecond
)

// failuresKey finds, in the context of a call, how many of its requests have failed in a row.
type failuresKey struct{}

// gaveUp ends a call. It wraps nothing and hides its text, so that the client cannot take it for an error to retry.
type gaveUp struct{ last string }

func (gaveUp) Error() string { return "too many attempts" }

// boundedTransport puts an end to the client's retries, which have no limit of their own.
type boundedTransport struct{ http.RoundTripper }

func (t boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.RoundTripper.RoundTrip(request)
	failures, inCall := request.Context().Value(failuresKey{}).(*int)
	if !inCall {
		return response, err
	}
	*failures++
	if err == nil && response.StatusCode < http.StatusBadRequest {
		*failures = 0
	}
	if *failures < maxAttempts || request.Context().Err() != nil {
		return response, err
	}
	if err != nil {
		return nil, gaveUp{err.Error()}
	}
	googleapi.CloseBody(response)
	return nil, gaveUp{response.Status}
}

// Call makes one call to the named service, and tries it again for as long as the fault may pass and the limits allow.
// It must be safe to repeat.
func Call[Result any](ctx context.Context, service string, do func(context.Context) (Result, error)) (Result, error) {
	limited, cancel := context.WithTimeout(context.WithValue(ctx, failuresKey{}, new(int)), callTimeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		result, err := do(limited)
		end, ended := errors.AsType[gaveUp](err)
		switch {
		case err == nil:
			return result, nil
		case ctx.Err() != nil:
			return result, ctx.Err()
		case ended:
			return result, fmt.Errorf("%s could not be reached, or kept failing (%s, %d times in a row); try again later",
				service, end.last, maxAttempts)
		case limited.Err() != nil:
			return result, fmt.Errorf("%s did not answer within %s; try again later", service, callTimeout)
		case attempt == maxAttempts || !isTemporary(err):
			return result, err
		}
		Sleep(ctx, firstPause<<(attempt-1))
	}
}

// AllPages reads a whole list in one Call, given the Pages method of a client's request.
func AllPages[Page any](ctx context.Context, service Service, eachPage func(context.Context, func(*Page) error) error) ([]*Page, error) {
	return Call(ctx, service.Name, func(ctx context.Context) (pages []*Page, err error) {
		err = eachPage(ctx, func(page *Page) error {
			pages = append(pages, page)
			return nil
		})
		return pages, err
	})
}

func isTemporary(err error) bool {
	reply, answered := errors.AsType[*googleapi.Error](err)
	if !answered {
		return LoginError(err) == nil
	}
	return reply.Code >= http.StatusInternalServerError || reply.Code == http.StatusTooManyRequests ||
		slices.ContainsFunc(reply.Errors, func(item googleapi.ErrorItem) bool { return item.Reason == "rateLimitExceeded" })
}

// Sleep waits for the pause to pass or ctx to end.
func Sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}
