package missing

import (
	"cmp"
	"context"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// loneKeys counts the keys that are due on one side, and that the other does not have.
type loneKeys struct {
	count int64
	byDay map[audit.Date]int64
	// earlier and later are those from before the other side's first row, and from after its last.
	earlier, later int64
	// doubtful are those that the other side has in another spelling. example is the least of them, and twin that spelling.
	doubtful      int64
	example, twin listedKey
}

func (k listedKey) written() string { return cmp.Or(k.stored, k.id) }

// tally counts each side's lone keys, and writes the list of those that the table lacks.
func (c *comparison) tally(ctx context.Context) error {
	list, err := newKeyList(c.ListPath, c.ours.Source.Rule.Key)
	if err != nil {
		return err
	}
	defer list.discard()
	for _, side := range c.sides() {
		side.lone.byDay = map[audit.Date]int64{}
	}
	err = c.eachPile(ctx, func(lacking, extra []listedKey) error {
		c.theirs.lone.add(lacking, c.ours.census)
		c.ours.lone.add(extra, c.theirs.census)
		if len(lacking) > 0 && len(extra) > 0 {
			c.countDoubts(&c.theirs.lone, lacking, extra)
			c.countDoubts(&c.ours.lone, extra, lacking)
		}
		return list.add(lacking)
	})
	if err != nil {
		return err
	}
	return list.publish()
}

func (lone *loneKeys) add(keys []listedKey, other census) {
	for _, key := range keys {
		lone.count++
		lone.byDay[key.day]++
		switch {
		case key.day == sqlgen.Undated || other.last.IsZero():
		case key.time().After(other.last):
			lone.later++
		case key.time().Before(other.first):
			lone.earlier++
		}
	}
}

// countDoubts needs only one pile, as the spellings of a key share theirs.
func (c *comparison) countDoubts(lone *loneKeys, keys, others []listedKey) {
	twins := map[string]listedKey{}
	for _, other := range others {
		loose := c.loose(other.id)
		if twin, found := twins[loose]; !found || other.id < twin.id {
			twins[loose] = other
		}
	}
	for _, key := range keys {
		twin, found := twins[c.loose(key.id)]
		if !found {
			continue
		}
		lone.doubtful++
		if lone.doubtful == 1 || key.id < lone.example.id {
			lone.example, lone.twin = key, twin
		}
	}
}
