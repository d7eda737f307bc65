package engine

import "github.com/unreplay/unreplay/internal/convention"

// Limited is a Reader that knows, before any row is read, what cannot be done for its table.
type Limited interface {
	Limits() convention.Limits
}
