// Package propose guesses a table's key, time and delivery columns from their names, for a person to confirm.
// Only init uses it: an audit never guesses.
package propose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Proposal is the rules that might fit a table.
type Proposal struct {
	// Loaders are the tools whose columns it has.
	Loaders []string
	// Keys and Times are candidates, the likeliest first. Keys always ends with the whole row.
	Keys  [][]string
	Times []string
	// arrivals and others are the delivery columns.
	arrivals, others []string
}

var (
	arrivalName = regexp.MustCompile(`^_*(load(ed)?|ingest(ed|ion)?|insert(ed|ion)?|synced|arriv(ed|al)|landed|etl_loaded|imported|written)_?(at|time|timestamp|ts)$`)
	timeName    = regexp.MustCompile(`(^|[_ ])(time|timestamp|tstamp|ts|date|datetime|day|at)$|(time|date|stamp)$|^(date|time)[_ ]`)
	idName      = regexp.MustCompile(`(^|[_ .])(id|uuid|guid|key|no|number)$|[a-z]id$`)
	// ownerName matches ids that many events share.
	ownerName = regexp.MustCompile(`user|session|customer|account|tenant|device|anonymous|visitor|client|product`)
)

// mostKeys bounds the audits that it takes to choose one.
const mostKeys = 4

// For proposes rules for a table of that name. A loader's own ids miss an event that was published twice,
// so if audits will try the keys, any other id comes before them.
func For(name string, columns []sqlgen.Column, tried bool) Proposal {
	spelled := map[string]string{}
	for _, column := range slices.Backward(columns) {
		spelled[strings.ToLower(strings.TrimSpace(column.Name))] = column.Name
	}
	present := func(names ...string) (found []string) {
		for _, name := range names {
			if spelled[name] != "" {
				found = append(found, spelled[name])
			}
		}
		return found
	}
	matching := func(wanted func(sqlgen.Column, string) bool) (found []string) {
		for _, column := range columns {
			if column.StoredAs == "" && wanted(column, strings.ToLower(strings.TrimSpace(column.Name))) {
				found = append(found, column.Name)
			}
		}
		return found
	}
	var p Proposal
	var keys []string
	var lastKeys [][]string
	whole := func(set []string) bool { return len(present(set...)) == len(set) }
	for _, l := range loaders() {
		if slices.ContainsFunc(l.signs, whole) {
			p.Loaders, keys, p.Times = append(p.Loaders, l.name), append(keys, present(l.keys...)...), append(p.Times, present(l.times...)...)
			p.arrivals, p.others = append(p.arrivals, present(l.arrivals...)...), append(p.others, present(l.others...)...)
			if i := slices.IndexFunc(l.lastKeys, whole); i >= 0 {
				lastKeys = append(lastKeys, present(l.lastKeys[i]...))
			}
		}
	}
	p.arrivals = distinct(p.arrivals, matching(func(c sqlgen.Column, name string) bool {
		return c.Kind != sqlgen.KindOther && arrivalName.MatchString(name)
	}))
	isDelivery := func(name string) bool { return slices.Contains(p.arrivals, name) || slices.Contains(p.others, name) }

	own := strings.TrimSuffix(strings.ToLower(name), "s") + "_id"
	keys = distinct(keys, slices.DeleteFunc(present(convention.DefaultKey, "eventid", "event_uuid", own, "message_id", "messageid", "insert_id", "id", "uuid"), isDelivery))
	p.Keys = each(keys...)
	for _, other := range matching(func(_ sqlgen.Column, name string) bool {
		return idName.MatchString(name) && !ownerName.MatchString(name)
	}) {
		if !isDelivery(other) && !slices.Contains(keys, other) {
			p.Keys = append(p.Keys, []string{other})
		}
	}
	p.Keys = p.Keys[:min(mostKeys, len(p.Keys))]
	at := len(p.Keys)
	if !tried {
		at = min(at, len(keys))
	}
	p.Keys = append(slices.Insert(p.Keys, at, lastKeys...), []string{convention.WholeRowKey})

	// A loader's time is the last resort, as a copy may have another.
	times := distinct(p.Times, present(convention.DefaultTimeColumn, "event_time", "occurred_at", "timestamp", "created_at"),
		matching(func(c sqlgen.Column, _ string) bool { return c.Kind == sqlgen.KindTime }),
		matching(func(c sqlgen.Column, name string) bool {
			return c.Kind != sqlgen.KindOther && timeName.MatchString(name)
		}))
	p.Times = distinct(slices.DeleteFunc(slices.Clone(times), isDelivery), times)
	return p
}

func distinct(lists ...[]string) (all []string) {
	for _, name := range slices.Concat(lists...) {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}

// Delivery returns the arrival column, if any, and the other delivery columns that go with a key.
func (p Proposal) Delivery(key []string) (arrival string, others []string) {
	others = slices.DeleteFunc(distinct(p.arrivals, p.others), func(name string) bool { return slices.Contains(key, name) })
	if len(others) > 0 && slices.Contains(p.arrivals, others[0]) {
		return others[0], others[1:]
	}
	return "", others
}

// Fits reports whether an audit bears out its key: it is filled in, and mostly means one payload.
func Fits(t audit.Totals) bool {
	return t.Rows == 0 || (2*t.KeylessRows < t.Rows && 4*t.ConflictingKeys <= t.DistinctKeys)
}
