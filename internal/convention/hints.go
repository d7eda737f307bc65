package convention

// Hints are what the command learns beside the counts, and passes through audit.Input to word the findings.
type Hints struct {
	Clues  Clues
	Limits Limits
	// BufferedRows have landed on days that were not audited, and are in no partition yet that would say which.
	BufferedRows int64
	// PlanFile completes the suggested plan command. Empty means SuggestedPlanFile.
	PlanFile string
}

// Clues are evidence that the rule could be better. They only ever lead to advice.
type Clues struct {
	// LoaderColumns are where conflicts differ, and look like a loader's. If AreCopies, the rows bear that out.
	LoaderColumns []string
	AreCopies     bool
	// SharedKeys counts the places where different events have one key and one time.
	SharedKeys int64
	// BetterKey identifies an event where the rule's key does not.
	BetterKey []string
	// GeneratedBy names what makes a new value of the key for each row, if anything does.
	GeneratedBy string
}

// Limits say what cannot be done for a table. They are sentences, each empty unless it applies.
type Limits struct {
	// NoRepair says why a repair would be refused and what to do instead, and BeforeRepair what a person must do first.
	NoRepair, BeforeRepair string
	// Unchecked says which copies no audit could find.
	Unchecked string
}
