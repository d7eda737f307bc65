package repair

import (
	"context"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
)

// driverOf returns the driver of a source, if it can repair in the way that is wanted.
func driverOf[Ability engine.Driver](drivers engine.Drivers, origin audit.Origin) (Ability, error) {
	driver, err := drivers.For(origin.Source)
	able, ok := driver.(Ability)
	if err != nil {
		return able, fault.As(fault.Input, err)
	}
	if !ok {
		return able, fault.Refusedf("%s can be audited, but not repaired in this way", driver.About().Name)
	}
	return able, nil
}

func (r Repairer) openTable(ctx context.Context, origin audit.Origin) (engine.Database, error) {
	driver, err := driverOf[engine.DatabaseDriver](r.Drivers, origin)
	if err != nil {
		return nil, err
	}
	return driver.OpenTable(ctx, origin)
}

func (r Repairer) openFiles(ctx context.Context, origin audit.Origin, rule audit.Rule) (engine.Files, error) {
	driver, err := driverOf[engine.FilesDriver](r.Drivers, origin)
	if err != nil {
		return nil, err
	}
	return driver.OpenToRepair(ctx, origin, rule)
}
