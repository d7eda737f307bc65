package postgres

import (
	"testing"
	"time"
)

// SetNearRoundTrip decides which servers are near, however busy the machine is, until the test ends.
func SetNearRoundTrip(t *testing.T, longest time.Duration) {
	usual := nearRoundTrip
	nearRoundTrip = longest
	t.Cleanup(func() { nearRoundTrip = usual })
}
