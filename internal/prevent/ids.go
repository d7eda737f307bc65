package prevent

import (
	"context"
	"slices"

	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// checkHasID refuses to turn rows away by columns that may have told the events apart only by luck.
// An index goes by the key alone. A merge compares the payload too, so an id there is enough.
func (t Table) checkHasID(ctx context.Context, request Request) error {
	if request.KeyIsSure || (request.Kind != Index && request.Kind != Merge) {
		return nil
	}
	keys, err := engine.KeysOf(ctx, t.DB)
	if err != nil || t.keyHasID(keys.Declared) {
		return err
	}
	const ifSure = "if no two events can ever share this key, add --confidence high"
	key := listAll(t.Source.Rule.Key)
	hasID := slices.ContainsFunc(t.Source.Compares(), func(column sqlgen.Column) bool { return loader.IsIDName(column.Name) })
	switch {
	case request.Kind == Index:
		return fault.Inputf("the key, %s, has no id in it, so the index would reject a new event that happens to share it; "+
			"put the event's id in --key, or %s", key, ifSure)
	case !hasID:
		return fault.Inputf("neither the key, %s, nor the payload has an id, so the load would skip a new event that happens to be alike; %s",
			key, ifSure)
	}
	return nil
}

// keyHasID takes a single column for an id whatever its name, unless it is a time.
func (t Table) keyHasID(declared [][]string) bool {
	key := t.Source.Rule.Key
	isWithinKey := func(columns []string) bool {
		return !slices.ContainsFunc(columns, func(name string) bool { return !slices.Contains(key, name) })
	}
	return slices.ContainsFunc(key, loader.IsIDName) || (len(key) == 1 && !t.isTime(key[0])) ||
		slices.ContainsFunc(declared, isWithinKey) || loader.Recognize(t.Source.Names()).IdentifiesMessage(key)
}

func (t Table) isTime(name string) bool {
	return name == t.Source.Rule.TimeColumn || t.Source.Column(name).Kind == sqlgen.KindTime || loader.IsTimeName(name)
}
