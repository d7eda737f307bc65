package google

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"google.golang.org/api/googleapi"
)

const (
	requestTimeout = time.Minute
	// callTimeout bounds one call, with its retries and its pages.
	callTimeout = 10 * time.Minute
	// maxAttempts is how many requests in a row may fail within a call.
	maxAttempts = 5
	// maxQuotaAttempts replaces it for a 429. Quotas are by the minute, and the pauses between so many outlast one.
	maxQuotaAttempts = 7
	// The first pause, after a fault or at a limit on the rate of calls, doubles with each attempt.
	firstPause, firstLimitPause = 200 * time.Millisecond, time.Second
	// longestStatedPause is the most that a reply's Retry-After may ask for and be waited out.
	longestStatedPause = 2 * time.Minute
)

func attemptsAllowed(overQuota bool) int {
	if overQuota {
		return maxQuotaAttempts
	}
	return maxAttempts
}

// failuresKey finds, in the context of a call, how many of its requests have failed in a row.
type failuresKey struct{}

// gaveUp ends a call. It wraps nothing and hides its text, so that the client cannot take it for an error to retry.
type gaveUp struct {
	last     string
	failures int
}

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
	overQuota := err == nil && response.StatusCode == http.StatusTooManyRequests
	if *failures < attemptsAllowed(overQuota) || request.Context().Err() != nil {
		return response, err
	}
	if err != nil {
		return nil, gaveUp{err.Error(), *failures}
	}
	googleapi.CloseBody(response)
	return nil, gaveUp{response.Status, *failures}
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
				service, end.last, end.failures)
		case limited.Err() != nil:
			return result, fmt.Errorf("%s did not answer within %s; try again later", service, callTimeout)
		case attempt >= attemptsAllowed(HasStatus(err, http.StatusTooManyRequests)) || !isTemporary(err):
			return result, err
		}
		pause := pauseAfter(err, attempt)
		if pause > longestStatedPause {
			return result, err
		}
		Sleep(ctx, pause)
	}
}

func pauseAfter(err error, attempt int) time.Duration {
	reply, answered := errors.AsType[*googleapi.Error](err)
	if !answered || !isRateLimit(reply) {
		return firstPause << (attempt - 1)
	}
	stated, _ := strconv.ParseInt(reply.Header.Get("Retry-After"), 10, 32) // Most replies state none.
	return max(firstLimitPause<<(attempt-1), time.Duration(stated)*time.Second)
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
	return reply.Code >= http.StatusInternalServerError || isRateLimit(reply)
}

func isRateLimit(reply *googleapi.Error) bool {
	return reply.Code == http.StatusTooManyRequests ||
		slices.ContainsFunc(reply.Errors, func(item googleapi.ErrorItem) bool { return item.Reason == "rateLimitExceeded" })
}

// Sleep waits for the pause to pass or ctx to end.
func Sleep(ctx context.Context, pause time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
}
