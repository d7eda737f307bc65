package engine

// Limited is a Reader that knows, before any row is read, what cannot be done for its table.
type Limited interface {
	Limits() Limits
}

// Limits are sentences, each empty unless it applies.
type Limits struct {
	// NoRepair says why a repair would be refused and what to do instead, and BeforeRepair what a person must do first.
	NoRepair, BeforeRepair string
	// Unchecked says which copies no audit could find.
	Unchecked string
}
