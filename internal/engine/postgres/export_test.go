package postgres

import (
	"testing"
	"time"
)

// SetNearRoundTrip decides which servers are near, however busy the machine is, and takes no table to be small, until the test ends.
func SetNearRoundTrip(t *testing.T, longest time.Duration) {
	usualTrip, usualBytes := nearRoundTrip, smallTableBytes
	nearRoundTrip, smallTableBytes = longest, 0
	t.Cleanup(func() { nearRoundTrip, smallTableBytes = usualTrip, usualBytes })
}
