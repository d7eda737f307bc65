package repair

import (
	"context"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// restater is an engine that takes some checksums in another way than older plans did.
type restater interface {
	RestateChecksum(ctx context.Context, table sqlgen.Table, stored string) (string, error)
}

// plannedChecksum is the checksum that a quarantine has if it holds the plan's rows.
func plannedChecksum(ctx context.Context, db engine.Database, quarantine sqlgen.Table, plan *dedupe.Plan) (string, error) {
	if db, ok := db.(restater); ok {
		return db.RestateChecksum(ctx, quarantine, plan.Removal.Checksum)
	}
	return plan.Removal.Checksum, nil
}
