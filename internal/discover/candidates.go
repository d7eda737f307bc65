package discover

import (
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// mostKeys bounds the ids that are tried for their names alone.
const mostKeys = 4

// schema is what is known of a table before any row is read.
type schema struct {
	name    string
	columns []sqlgen.Column
	keys    engine.Keys
	loaders loader.Table
}

// present spells the wanted columns as the table does, and leaves out those that it lacks.
func (s schema) present(wanted ...string) (found []string) {
	for _, name := range wanted {
		found = append(found, s.matching(func(c sqlgen.Column) bool { return strings.EqualFold(strings.TrimSpace(c.Name), name) })...)
	}
	return found
}

func (s schema) matching(wanted func(sqlgen.Column) bool) (found []string) {
	for _, column := range s.columns {
		if column.StoredAs == "" && wanted(column) {
			found = append(found, column.Name)
		}
	}
	return found
}

// deliveryColumns lists what the loader or the table itself writes, with the arrivals first.
func (s schema) deliveryColumns() []string {
	return distinct(s.loaders.With(loader.Arrival), s.loaders.With(loader.Delivery, loader.RowID), s.keys.Generated)
}

// candidateKeys lists what might identify an event, the likeliest first. A key that is made for each row is never one of them.
// A loader's message ids miss an event that was published twice, so if audits will try the keys, any other id comes before them.
func (s schema) candidateKeys(willTry bool) [][]string {
	isDelivery := func(name string) bool { return slices.Contains(s.deliveryColumns(), name) }
	declared := slices.DeleteFunc(slices.Clone(s.keys.Declared), func(key []string) bool { return slices.ContainsFunc(key, isDelivery) })

	own := strings.TrimSuffix(s.name, "s") + "_id"
	usual := s.present(convention.DefaultKey, "eventid", "event_uuid", own, "message_id", "messageid", "insert_id", "id", "uuid")
	likely := slices.DeleteFunc(distinct(s.loaders.Keys, usual), isDelivery)
	others := s.matching(func(c sqlgen.Column) bool {
		return loader.IsEventIDName(c.Name) && s.loaders.Role(c.Name) == loader.Unknown && !isDelivery(c.Name) && !slices.Contains(likely, c.Name)
	})
	likely = likely[:min(len(likely), mostKeys)]
	others = others[:min(len(others), mostKeys-len(likely))]
	if willTry {
		return slices.Concat(declared, each(likely), each(others), s.loaders.MessageKeys)
	}
	return slices.Concat(declared, each(likely), s.loaders.MessageKeys, each(others))
}

// candidateTimes lists what might be the event's time. A loader's time is the last resort, as a copy may have another.
func (s schema) candidateTimes() []string {
	times := distinct(
		s.loaders.Times,
		s.present(convention.DefaultTimeColumn, "event_time", "occurred_at", "timestamp", "created_at"),
		s.loaders.With(loader.ValidFrom),
		s.matching(func(c sqlgen.Column) bool { return c.Kind == sqlgen.KindTime }),
		s.matching(func(c sqlgen.Column) bool { return c.Kind != sqlgen.KindOther && loader.IsTimeName(c.Name) }))
	own := slices.DeleteFunc(slices.Clone(times), func(name string) bool { return s.loaders.Role(name).MayDiffer() })
	return distinct(own, times)
}

func each(names []string) [][]string { return slices.Collect(slices.Chunk(names, 1)) }

func distinct(lists ...[]string) (all []string) {
	for _, name := range slices.Concat(lists...) {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}
