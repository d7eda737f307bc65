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
	// lead is the bits that all the hashes of the pile start with.
	lead uint64
	seen []Repeat
	// marks has two bits for each of many classes of hash: in a word's low half that one was seen, and in its high half
	// that another was. Most hashes are alone in their class, and need no counting.
	marks []uint64
	// slots holds 1 + an index into seen, or 0. Its length is a power of two, and it is at most a quarter full.
	slots []uint32
}

func (t *tally) reset(pile int64, entries int) {
	t.lead = uint64(pile) << (64 - pileBits)
	const mostWords = 1 << 20
	words := min(mostWords, 1<<bits.Len(uint(entries/8)))
	t.seen, t.marks = t.seen[:0], slices.Grow(t.marks[:0], words)[:words]
	clear(t.marks)
	clear(t.slots)
}

func classOf(marks []uint64, entry uint64) (word *uint64, bit uint64) {
	return &marks[entry>>40&uint64(len(marks)-1)], 1 << (entry >> 35 & 31)
}

// mark must see all the blocks before add sees any.
func (t *tally) mark(block []byte) {
	for marks := t.marks; len(block) >= entrySize; block = block[entrySize:] {
		if entry := binary.LittleEndian.Uint64(block); int8(entry) != newTag {
			word, bit := classOf(marks, entry)
			*word |= bit | (*word&bit)<<32
		}
	}
}

// eachCrowded gives the hashes of a block that share their class with another.
func (t *tally) eachCrowded(block []byte, use func(hash uint64, tag int32)) {
	var tag int32
	for marks := t.marks; len(block) >= entrySize; block = block[entrySize:] {
		entry := binary.LittleEndian.Uint64(block)
		if int8(entry) == newTag {
			tag = int32(entry >> pileBits)
			continue
		}
		tag += int32(int8(entry))
		if word, bit := classOf(marks, entry); *word>>32&bit != 0 {
			use(t.lead|entry>>pileBits, tag)
		}
	}
}

func (t *tally) add(block []byte) {
	for 4*(len(t.seen)+len(block)/entrySize) > len(t.slots) {
		t.grow()
	}
	t.eachCrowded(block, t.count)
}

func (t *tally) count(hash uint64, tag int32) {
	if t.newTags != nil {
		if tag = t.newTags[tag]; tag == LeftOut {
			return
		}
	}
	slot := t.find(hash)
	if *slot == 0 {
		t.seen = append(t.seen, Repeat{hash, 1, tag, tag})
		*slot = uint32(len(t.seen))
		return
	}
	seen := &t.seen[*slot-1]
	seen.Count++
	seen.Least, seen.Most = min(seen.Least, tag), max(seen.Most, tag)
}

// eachRepeat comes once add has seen all the blocks.
func (t *tally) eachRepeat(visit func(Repeat)) {
	for _, seen := range t.seen {
		if seen.Count > 1 {
			visit(seen)
		}
	}
}

// repeatedTags also comes after add.
func (t *tally) repeatedTags(block []byte, visit func(tag int32)) {
	t.eachCrowded(block, func(hash uint64, tag int32) {
		if t.seen[*t.find(hash)-1].Count > 1 {
			visit(tag)
		}
	})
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
