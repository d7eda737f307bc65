package discover

import (
	"context"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/internal/engine"
)

// lookUnderNewIDs is for an event's id that never repeats. A producer that sends events again may give them new ids, so it returns
// a doubtful trial if a few days are full of rows that are equal in all else. Where reading is billed, it takes the id at its word.
func (s *search) lookUnderNewIDs(ctx context.Context, byID *trial) (*trial, error) {
	_, isBilled := s.reader.(engine.Metered)
	isInferredID := byID.namesEvent && !byID.declared && len(byID.key) == 1
	if isBilled || !isInferredID || byID.outcome != fits || len(s.ownTime()) == 0 {
		return byID, nil
	}
	id := byID.key[0]
	usualOrigin := s.origin(id)
	s.origins[id] = rowID
	defer func() { s.origins[id] = usualOrigin }()
	byContent, err := s.try(ctx, s.grain())
	if err != nil {
		return nil, err
	}
	fillsFewDays := byContent.audited != nil && isConcentrated(byContent.audited.Table)
	if byContent.outcome < doubtful || !slices.Contains(byContent.delivery, id) || !fillsFewDays {
		return byID, nil
	}
	byContent.outcome = doubtful
	byContent.notes = append(byContent.notes, fmt.Sprintf("No %s repeats, so they were sent again under new ids or are separate events.", id))
	return byContent, nil
}
