package collect

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/loader"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

const (
	// mostCompared bounds the differing columns that are looked at. Conflicts in more are not a loader's doing.
	mostCompared = 50
	// fewestNumbered is how many rows it takes to tell a serial number from chance.
	fewestNumbered = 10
	// fewestSnapshotRows is how many repeats it takes to suspect snapshots.
	fewestSnapshotRows = 8
)

const twinsPurpose = "See whether conflicts were loaded twice"

// partName matches the ids of lines and steps, which may be serial numbers and still belong to the event.
var partName = regexp.MustCompile(`(?i)line|item|step|seq|version|revision|event|change`)

// inquiry looks for the evidence behind an audit's advice.
type inquiry struct {
	reader engine.Reader
	source *sqlgen.Source
	// days are audited, and repeats is where in them keys repeat.
	days    sqlgen.Days
	repeats sqlgen.Window
	loaders loader.Table
	keys    engine.Keys
}

func newInquiry(ctx context.Context, reader engine.Reader, source *sqlgen.Source, days sqlgen.Days) (inquiry, error) {
	keys, err := engine.KeysOf(ctx, reader)
	return inquiry{reader: reader, source: source, days: days, loaders: loader.Recognize(source.Names()), keys: keys}, err
}

// role is what a column means, by the catalog or else by its name.
func (q inquiry) role(name string) loader.Role {
	if slices.Contains(q.keys.Generated, name) {
		return loader.RowID
	}
	return q.loaders.Role(name)
}

// generatedBy names what makes some part of the key anew for each row.
func (q inquiry) generatedBy() string {
	for _, name := range q.source.Rule.Key {
		if slices.Contains(q.keys.Generated, name) {
			return "the table"
		}
		if q.role(name) == loader.RowID {
			return cmp.Or(q.loaders.Writer(name), "it seems that the loader")
		}
	}
	return ""
}

// fill makes every row of some days ready for a query that reads its payload.
func (q inquiry) fill(ctx context.Context, days sqlgen.Days) error {
	sparse, ok := q.reader.(engine.Sparse)
	if !ok {
		return nil
	}
	return sparse.Fill(ctx, q.source, days)
}

// weighConflicts finds out whether conflicts are events that were loaded twice, or separate events that share a key.
// onHighDays says that they explain high days, and are rare on others.
func (q inquiry) weighConflicts(ctx context.Context, in *audit.Input, onHighDays bool) error {
	rule := q.source.Rule
	if rule.DiffColumn != "" || in.LooksLike.DiffColumn != "" {
		return nil
	}
	differing := slices.DeleteFunc(q.source.Names(), func(name string) bool { return in.DifferingColumns[name] == 0 })
	in.Clues.BetterKey = q.longerKey(differing, *in)

	progress.Step(ctx, twinsPurpose)
	columns := sqlgen.TwinColumns{Versions: []string{rule.RevisionColumn, in.LooksLike.RevisionColumn}}
	var written []string
	for _, name := range differing[:min(len(differing), mostCompared)] {
		role, err := q.roleInConflicts(ctx, name, *in)
		if err != nil {
			return err
		}
		switch {
		case role == loader.RowID:
			written = append(written, name)
		case role.MayDiffer():
			written = append(written, name)
			columns.Loads = append(columns.Loads, name)
		default:
			columns.Content = append(columns.Content, name)
		}
	}
	columns.IgnoreTime = slices.Contains(slices.Concat(written, rule.DeliveryColumns), rule.TimeColumn)
	row, err := engine.One(ctx, q.reader, q.source.Twins(q.days, q.repeats, columns))
	if err != nil {
		return err
	}
	twins, mixed, inOneLoad, repeatedRows := row.Int(0), row.Int(1), row.Int(2), row.Int(3)
	// Snapshots repeat most rows again and again. Equal lines of one order come in one load, on any day.
	mayBeSnapshots := repeatedRows >= fewestSnapshotRows && 2*repeatedRows > in.Totals.Rows
	loadedTwice := (inOneLoad == 0 || onHighDays) && !mayBeSnapshots
	in.Clues.SharedKeys = mixed
	if twins > 0 {
		in.Clues.LoaderColumns = written
	}
	in.Clues.AreCopies = twins > 0 && mixed == 0 && loadedTwice && len(differing) <= mostCompared
	return nil
}

// roleInConflicts also knows a serial number by its values: it differs in every conflict, and counts the rows.
func (q inquiry) roleInConflicts(ctx context.Context, name string, in audit.Input) (loader.Role, error) {
	role := q.role(name)
	if name == q.source.Rule.RevisionColumn || name == in.LooksLike.RevisionColumn {
		return loader.Unknown, nil
	}
	kind := q.source.Column(name).Kind
	mayBeSerial := role == loader.Unknown && !partName.MatchString(name) && name != q.source.Rule.TimeColumn &&
		(kind == sqlgen.KindNumber || kind == sqlgen.KindText) &&
		in.DifferingColumns[name] == in.Totals.ConflictingKeys && in.Totals.Rows >= fewestNumbered &&
		len(in.DifferingColumns)-len(q.loaders.With(loader.Arrival, loader.Delivery, loader.RowID)) <= 1
	if !mayBeSerial {
		return role, nil
	}
	if err := q.fill(ctx, q.days); err != nil {
		return role, err
	}
	row, err := engine.One(ctx, q.reader, q.source.Serial(q.days, name))
	if err != nil {
		return role, err
	}
	// A range leaves gaps in a serial number, so there the name must speak for it.
	unique, dense := row.Int(0) == row.Int(1), row.Int(2) == 1
	if unique && (dense || name == "id") {
		return loader.RowID, nil
	}
	return role, nil
}

// longerKey adds to the key what tells its rows apart: the rest of a declared key, or a place in a log or a list.
func (q inquiry) longerKey(differing []string, in audit.Input) []string {
	key := q.source.Rule.Key
	if convention.IsWholeRow(key) {
		return nil
	}
	for _, declared := range q.keys.Declared {
		holdsKey := !slices.ContainsFunc(key, func(name string) bool { return !slices.Contains(declared, name) })
		if holdsKey && len(declared) > len(key) && !q.isGenerated(declared) {
			return declared
		}
	}
	for _, name := range differing {
		if q.role(name) == loader.Position && mostly(in.DifferingColumns[name], in.Totals.ConflictingKeys) {
			return append(slices.Clone(key), name)
		}
	}
	return nil
}

func (q inquiry) isGenerated(key []string) bool {
	return slices.ContainsFunc(key, func(name string) bool { return q.role(name) == loader.RowID })
}
