package clickhouse

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/unreplay/unreplay/internal/fault"
)

// The server's codes that are told apart.
const (
	codeUnknownDatabase = 81
	codeReadOnly        = 164
	codeAlreadyRunning  = 216
	codeOutOfMemory     = 241
	codeSessionLocked   = 373
	codeAccessDenied    = 497
)

var (
	loginCodes = []int{192, 193, 194, 516}
	// limitCodes are for too many rows or bytes, too much time, and too large a set.
	limitCodes = []int{158, 159, 160, 191, 307, 396}
	// mistakeCodes are for SQL that cannot be read, as a user's own condition may be.
	mistakeCodes = []int{43, 46, 47, 53, 62}
)

// serverError is what the server said, less the statement that it quotes.
type serverError struct {
	code    int
	message string
}

func (e serverError) Error() string {
	return fmt.Sprintf("ClickHouse says: %s (code %d)", e.message, e.code)
}

func codeOf(err error) int {
	said, _ := errors.AsType[serverError](err)
	return said.code
}

var (
	overHTTP  = regexp.MustCompile(`(?s)Code: (\d+)\. DB::\w*Exception: (.*)`)
	quotation = regexp.MustCompile(`(?s)(: [wW]hile (executing|processing)|\.? [iI]n scope |\. \([A-Z_]+\)|,? Stack trace|\n).*`)
	// requestURL finds where the client's error quotes the URL of a request, which may hold the password.
	requestURL = regexp.MustCompile(`(Post )?"https?://[^"]*":? ?`)
)

func (s *session) explain(err error) error {
	if err == nil {
		return nil
	}
	var said serverError
	if exception, ok := errors.AsType[*ch.Exception](err); ok {
		said = serverError{int(exception.Code), exception.Message}
	} else if match := overHTTP.FindStringSubmatch(err.Error()); match != nil {
		said.code, _ = strconv.Atoi(match[1]) // They are digits.
		said.message = match[2]
	} else {
		return fmt.Errorf("cannot talk to ClickHouse at %s: %s; check the port, and protocol= and secure= in the URL",
			s.options.Addr[0], requestURL.ReplaceAllString(err.Error(), ""))
	}
	said.message = strings.TrimSuffix(quotation.ReplaceAllString(said.message, ""), ".")
	switch {
	case slices.Contains(loginCodes, said.code):
		return fmt.Errorf("%w; check the user, and put the password in %s", said, passwordVariable)
	case said.code == codeUnknownDatabase, slices.Contains(mistakeCodes, said.code):
		return fault.As(fault.Input, said)
	case said.code == codeOutOfMemory, slices.Contains(limitCodes, said.code):
		return fmt.Errorf("%w; take fewer days at a time with --from and --to, or have the user's limit raised", said)
	}
	return said
}
