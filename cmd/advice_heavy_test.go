//go:build heavy

package cmd_test

import "testing"

func TestHeavyFollowingTheAdviceLosesNoEvent(t *testing.T) { followAdvice(t, 2, 3, 4, 5, 6, 7) }
