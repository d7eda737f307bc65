package audit

import (
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/convention"
)

// withinLimits keeps the findings from advising a repair that would be refused, and adds what could not be checked.
func withinLimits(found []Finding, limits convention.Limits) []Finding {
	for i, f := range found {
		switch {
		case len(f.Args) < 3 || !slices.Equal(f.Args[1:3], strings.Fields("dedupe plan")):
		case limits.NoRepair != "":
			found[i].Advice, found[i].Args = limits.NoRepair, nil
		case limits.BeforeRepair != "":
			found[i].Advice = limits.BeforeRepair + " " + f.Advice
		}
	}
	if limits.Unchecked != "" {
		found = append(found, newWarning("not_checked", limits.Unchecked, "Do not count on this table being clean until that is done."))
	}
	return found
}
