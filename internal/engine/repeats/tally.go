package repeats

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// tally counts the entries of one pile. Its size follows the distinct hashes, so one hash in a million rows costs nothing.
// It is several times quicker than a map, as its keys are hashes already and it is reused from pile to pile.
type tally struct {
	newTags []int32
	seen    []Repeat
	// marks has two bits for each of many classes of hash: in a word's low half that one was seen, and in its high half
	// that another was. Most hashes are alone in their class, and need no counting.
	marks []uint64
	// slots holds 1 + an index into seen, or 0. Its length is a power of two, and it is at most a quarter full.
	slots []uint32
}

func (t *tally) reset(entries int) {
	const mostWords = 1 << 20
	words := min(mostWords, 1<<bits.Len(uint(entries/4)))
	t.seen, t.marks = t.seen[:0], slices.Grow(t.marks[:0], words)[:words]
	clear(t.marks)
	clear(t.slots)
}

func (t *tally) class(hash uint64) (word *uint64, bit uint64) {
	return &t.marks[hash>>32&uint64(len(t.marks)-1)], 1 << (hash >> 27 & 31)
}

// mark must see all the entries before add sees any.
func (t *tally) mark(entries []byte) {
	for ; len(entries) >= entrySize; entries = entries[entrySize:] {
		word, bit := t.class(binary.LittleEndian.Uint64(entries))
		*word |= bit | (*word&bit)<<32
	}
}

func (t *tally) add(entries []byte) {
	for 4*(len(t.seen)+len(entries)/entrySize) > len(t.slots) {
		t.grow()
	}
	for ; len(entries) >= entrySize; entries = entries[entrySize:] {
		hash := binary.LittleEndian.Uint64(entries)
		tag := int32(binary.LittleEndian.Uint32(entries[8:]))
		if word, bit := t.class(hash); *word>>32&bit == 0 {
			continue
		}
		if t.newTags != nil {
			tag = t.newTags[tag]
			if tag == LeftOut {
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
		seen.Count++
		seen.Least, seen.Most = min(seen.Least, tag), max(seen.Most, tag)
	}
}

// repeatedTags comes once add has seen all the entries.
func (t *tally) repeatedTags(entries []byte, visit func(tag int32)) {
	for ; len(entries) >= entrySize; entries = entries[entrySize:] {
		hash := binary.LittleEndian.Uint64(entries)
		if word, bit := t.class(hash); *word>>32&bit != 0 && t.seen[*t.find(hash)-1].Count > 1 {
			visit(int32(binary.LittleEndian.Uint32(entries[8:])))
		}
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
