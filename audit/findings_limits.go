package audit

import (
	"slices"
	"strings"
)

// withinLimits keeps the findings from advising a repair that would be refused, and adds what could not be checked.
func withinLimits(found []Finding, in Input) []Finding {
	for i, f := range found {
		switch {
		case len(f.Args) < 3 || !slices.Equal(f.Args[1:3], strings.Fields("dedupe plan")):
		case in.NoRepair != "":
			found[i].Advice, found[i].Args = in.NoRepair, nil
		case in.BeforeRepair != "":
			found[i].Advice = in.BeforeRepair + " " + f.Advice
		}
	}
	if in.Unchecked != "" {
		found = append(found, newWarning("not_checked", in.Unchecked, "Do not count on this table being clean until that is done."))
	}
	return found
}
