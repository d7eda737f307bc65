package repeats

import "encoding/binary"

// tally counts the entries of one pile. Its size follows the distinct hashes, so one hash in a million rows costs nothing.
// It is several times quicker than a map, as its keys are hashes already and it is reused from pile to pile.
type tally struct {
	newTags []int32
	seen    []Repeat
	// slots holds 1 + an index into seen, or 0. Its length is a power of two, and it is at most a quarter full.
	slots []uint32
}

func (t *tally) reset() {
	t.seen = t.seen[:0]
	clear(t.slots)
}

func (t *tally) add(entries []byte) {
	for 4*(len(t.seen)+len(entries)/entrySize) > len(t.slots) {
		t.grow()
	}
	for ; len(entries) >= entrySize; entries = entries[entrySize:] {
		hash, tag := binary.LittleEndian.Uint64(entries), int32(binary.LittleEndian.Uint32(entries[8:]))
		if t.newTags != nil {
			if tag = t.newTags[tag]; tag == LeftOut {
				continue
			}
		}
		slot := t.find(hash)
		if *slot == 0 {
			t.seen = append(t.seen, Repeat{hash, 1, tag, tag})
			*slot = uint32(len(t.seen))
			continue
		}
		seen := &t.seen[*slot-1]
		seen.Count, seen.Least, seen.Most = seen.Count+1, min(seen.Least, tag), max(seen.Most, tag)
	}
}

// find returns the slot of a hash, or the empty one where it belongs.
func (t *tally) find(hash uint64) *uint32 {
	mask := uint64(len(t.slots) - 1)
	for i := hash; ; i++ {
		if slot := &t.slots[i&mask]; *slot == 0 || t.seen[*slot-1].Hash == hash {
			return slot
		}
	}
}

func (t *tally) grow() {
	t.slots = make([]uint32, max(64, 2*len(t.slots)))
	for i, seen := range t.seen {
		*t.find(seen.Hash) = uint32(i + 1)
	}
}
