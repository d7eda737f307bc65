package collect

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

const (
	// mostCompared bounds the differing columns that are looked at. Conflicts in more are not a loader's doing.
	mostCompared = 50
	// fewestNumbered is how many rows it takes to tell a serial number from chance.
	fewestNumbered = 10
	// fewestSnapshotRows is how many repeats it takes to suspect snapshots.
	fewestSnapshotRows = 8

	differencesPurpose = "Find the columns in which conflicts differ"
	twinsPurpose       = "See whether conflicts were loaded twice"
)

// partName matches the ids of lines and steps, which may be serial numbers and still belong to the event.
var partName = regexp.MustCompile(`(?i)line|item|step|seq|version|revision|event|change`)

// role is what a column means, by the catalog or else by its name.
func (a *auditor) role(name string) loader.Role {
	if slices.Contains(a.keys.Generated, name) {
		return loader.RowID
	}
	return a.loaders.Role(name)
}

// isDeclared reports a column of a key that the catalog declares.
func (a *auditor) isDeclared(name string) bool {
	return slices.Contains(slices.Concat(a.keys.Declared...), name)
}

func (a *auditor) isRowID(name string) bool { return a.role(name) == loader.RowID }

// readKeys asks the catalog, and notes what makes some part of the key anew for each row, if anything does.
func (a *auditor) readKeys(ctx context.Context) (err error) {
	a.keys, err = engine.KeysOf(ctx, a.reader)
	key := a.source.Rule.Key
	switch i := slices.IndexFunc(key, a.isRowID); {
	case i < 0:
	case slices.Contains(a.keys.Generated, key[i]):
		a.Input.Hints.Clues.GeneratedBy = "the table"
	default:
		a.Input.Hints.Clues.GeneratedBy = cmp.Or(a.loaders.Writer(key[i]), "it seems that the loader")
	}
	return err
}

func (a *auditor) findDifferingColumns(ctx context.Context) error {
	if a.Input.Totals.ConflictingKeys == 0 {
		return nil
	}
	progress.Step(ctx, differencesPurpose)
	a.Input.DifferingColumns = map[string]int64{}
	for _, slice := range a.source.Slices() {
		row, err := engine.SelectOne[struct {
			_    string
			Keys []int64
		}](ctx, a.reader, slice.Differences(a.days, a.repeats))
		if err != nil {
			return err
		}
		for i, part := range slice.Parts() {
			if row.Keys[i] > 0 {
				a.Input.DifferingColumns[part.Name] = row.Keys[i]
			}
		}
	}
	return nil
}

// explainConflicts finds out whether conflicts are events that were loaded twice, or separate events that share a key.
func (a *auditor) explainConflicts(ctx context.Context) error {
	in, rule := &a.Input, a.source.Rule
	if in.Totals.ConflictingKeys == 0 || rule.DiffColumn != "" || in.LooksLike.DiffColumn != "" {
		return nil
	}
	onHighDays := areConflictsOnHighDays(a.analyze())
	differing := slices.DeleteFunc(a.source.Names(), func(name string) bool { return in.DifferingColumns[name] == 0 })
	in.Hints.Clues.BetterKey = a.longerKey(differing)

	progress.Step(ctx, twinsPurpose)
	columns := sqlgen.TwinColumns{Versions: []string{rule.RevisionColumn, in.LooksLike.RevisionColumn}}
	var loaderColumns []string
	for _, name := range differing[:min(len(differing), mostCompared)] {
		role, err := a.roleInConflicts(ctx, name)
		if err != nil {
			return err
		}
		switch {
		case role == loader.RowID:
			loaderColumns = append(loaderColumns, name)
		case role.MayDiffer():
			loaderColumns = append(loaderColumns, name)
			columns.Loads = append(columns.Loads, name)
		default:
			columns.Content = append(columns.Content, name)
		}
	}
	columns.IgnoreTime = slices.Contains(slices.Concat(loaderColumns, rule.DeliveryColumns), rule.TimeColumn)
	// One event's id is twice in a table however soon it was sent again. An order's id is also on its equal lines, a moment apart.
	keyNamesEvent := a.loaders.IdentifiesMessage(rule.Key) || a.isKeyedByEvent()
	if !keyNamesEvent {
		columns.Arrivals = a.arrivals()
	}
	if len(columns.Arrivals) > 0 {
		columns.Loads = nil
	}
	// These are the groups of rows that share a key and a time, and yet differ.
	groups, err := engine.SelectOne[struct{ All, DifferInContent, InOneLoad, RowsAfterFirst int64 }](
		ctx, a.reader, a.source.Twins(a.days, a.repeats, columns))
	if err != nil || groups.All == 0 {
		return err
	}
	// Snapshots repeat most rows again and again. Equal lines of one order come in one load, on any day.
	mayBeSnapshots := groups.RowsAfterFirst >= fewestSnapshotRows && 2*groups.RowsAfterFirst >= in.Totals.Rows && !keyNamesEvent
	// Equal instalments come in several loads too, but have no time of their own in common.
	cameAgain := groups.InOneLoad == 0 && (keyNamesEvent || a.hasOwnTime(loaderColumns))
	loadedTwice := (cameAgain || onHighDays) && !mayBeSnapshots
	in.Hints.Clues.SharedKeys = groups.DifferInContent
	in.Hints.Clues.LoaderColumns = loaderColumns
	in.Hints.Clues.AreCopies = groups.DifferInContent == 0 && loadedTwice && len(differing) <= mostCompared
	return nil
}

// arrivals lists the columns that say when a row landed, and that a query can read.
func (a *auditor) arrivals() []string {
	rule := a.source.Rule
	return slices.DeleteFunc(a.loaders.With(loader.Arrival), func(name string) bool {
		return name != rule.ArrivalColumn && slices.Contains(rule.DeliveryColumns, name)
	})
}

// hasOwnTime reports a time in the payload that is not among a loader's columns.
func (a *auditor) hasOwnTime(loaderColumns []string) bool {
	return slices.ContainsFunc(a.source.Compares(), func(column sqlgen.Column) bool {
		isTime := looksLikeTime(column) || column.Name == a.source.Rule.TimeColumn
		return isTime && !slices.Contains(loaderColumns, column.Name)
	})
}

func looksLikeTime(column sqlgen.Column) bool {
	return column.Kind == sqlgen.KindTime || loader.IsTimeName(column.Name)
}

func (a *auditor) isKeyedByEvent() bool {
	key := a.source.Rule.Key
	return len(key) == 1 && a.loaders.NamesEvent(key[0])
}

// placesRecord reports a partition or an offset that no known loader names so. Under any key but an event's own id,
// such a pair may place the parts of a file or a page, which are no copies however alike they are.
func (a *auditor) placesRecord(name string) bool {
	traces := loader.FindTraces(a.source.Names())
	return a.isKeyedByEvent() && (name == traces.Partition || name == traces.Offset)
}

// roleInConflicts also knows a serial number by its values: it differs in every conflict, and counts the rows.
func (a *auditor) roleInConflicts(ctx context.Context, name string) (loader.Role, error) {
	in, role := &a.Input, a.role(name)
	if name == in.Rule.RevisionColumn || name == in.LooksLike.RevisionColumn {
		return loader.Unknown, nil
	}
	// A key that the table enforces and does not generate was given by the system that wrote the event.
	if a.isDeclared(name) {
		return role, nil
	}
	if role == loader.Unknown && a.placesRecord(name) {
		return loader.Delivery, nil
	}
	mayBeSerial := role == loader.Unknown && !partName.MatchString(name) && name != in.Rule.TimeColumn && mayHoldNumbers(a.source.Column(name))
	alwaysDiffers := in.DifferingColumns[name] == in.Totals.ConflictingKeys
	differsAlone := len(in.DifferingColumns)-len(a.loaders.With(loader.Arrival, loader.Delivery, loader.RowID)) <= 1
	if !mayBeSerial || !alwaysDiffers || !differsAlone || in.Totals.Rows < fewestNumbered {
		return role, nil
	}
	if err := a.loadPayloads(ctx, a.days); err != nil {
		return role, err
	}
	serial, err := engine.SelectOne[struct {
		Rows, Numbers int64
		IsDense       bool
	}](ctx, a.reader, a.source.Serial(a.days, name))
	// A range leaves gaps in a serial number, so there the name must speak for it.
	if serial.Rows == serial.Numbers && (serial.IsDense || name == "id") {
		role = loader.RowID
	}
	return role, err
}

// longerKey adds to the key what tells its rows apart: the rest of a declared key, or a place in a log or a list.
func (a *auditor) longerKey(differing []string) []string {
	key := a.source.Rule.Key
	if convention.IsWholeRow(key) {
		return nil
	}
	for _, declared := range a.keys.Declared {
		if containsAll(declared, key) && len(declared) > len(key) && !slices.ContainsFunc(declared, a.isRowID) {
			return declared
		}
	}
	for _, name := range differing {
		if a.role(name) == loader.Position && a.nearlyAlwaysDiffers(name) {
			return append(slices.Clone(key), name)
		}
	}
	return nil
}

func (a *auditor) nearlyAlwaysDiffers(name string) bool {
	return isNearlyAll(a.Input.DifferingColumns[name], a.Input.Totals.ConflictingKeys)
}

func isNearlyAll(part, whole int64) bool { return part > 0 && 10*part >= 9*whole }
