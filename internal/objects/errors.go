package objects

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"regexp"

	"github.com/unreplay/unreplay/internal/fault"
)

// ErrChanged is in the chain of an error if an object was not the version that a read or a write was meant for.
var ErrChanged = errors.New("the object changed")

// ErrSuperseded is the ErrChanged of a write that the store accepted, but whose bytes were no longer there when they were read back.
var ErrSuperseded = fmt.Errorf("%w after it was written", ErrChanged)

// ErrUnsupported is in the chain of an error if the store does not implement a request, or one of its conditions.
var ErrUnsupported = errors.ErrUnsupported

// answer is a store's refusal. Its own message is left out, as that may repeat a key or a signature.
type answer struct {
	status int
	code   string
	// advice is set if the cloud's own terms say best what is wrong and what to try.
	advice string
	// permissions are those that the work needs, in the cloud's terms.
	permissions string
}

type explained struct {
	text  string
	cause error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

func changed(url string) error {
	return explained{url + " was changed or deleted meanwhile; run the command again", ErrChanged}
}

const noSuchBucket = "NoSuchBucket"

// explain words the failure of an action, such as "read", on url.
func explain(ctx context.Context, bucket service, action, url string, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	reply := bucket.answer(err)
	cannot := "cannot " + action + " " + url + ": "
	switch {
	case errors.Is(err, ErrChanged), reply.status == http.StatusPreconditionFailed, reply.code == "ConditionalRequestConflict":
		return changed(url)
	case reply.advice != "":
		return errors.New(cannot + reply.advice)
	case reply.code == noSuchBucket, reply.status == http.StatusNotFound && action == "list":
		bucketURL, _ := Split(url)
		return fault.Inputf("the bucket %s does not exist; check its name, and the endpoint if you set one", bucketURL)
	case reply.status == http.StatusNotFound:
		return fault.As(fault.Input, explained{url + " does not exist", fs.ErrNotExist})
	case reply.status == http.StatusForbidden:
		return explained{cannot + "access was denied; check whose credentials are in use, and ask for " + reply.permissions, fs.ErrPermission}
	case reply.status == http.StatusNotImplemented:
		return explained{cannot + "the store does not implement the request", ErrUnsupported}
	case reply.status == http.StatusTooManyRequests, reply.status >= http.StatusInternalServerError:
		return fmt.Errorf("%sthe store is busy or failing (%d %s); try again later", cannot, reply.status, http.StatusText(reply.status))
	case reply.status >= http.StatusMultipleChoices:
		return fmt.Errorf("%sthe store answered %d (%s)", cannot, reply.status, reply.code)
	}
	return fmt.Errorf("%sthe store did not answer properly (%s); check the network and the endpoint, and try again", cannot, innermost(err))
}

var portablePrefix = regexp.MustCompile(`^blob .*?\(code=\w+\): (.*HostID: [^,]*, )?`)

// innermost drops the layers of the clients, which repeat the address and say nothing of the cause.
func innermost(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return portablePrefix.ReplaceAllString(err.Error(), "")
}
