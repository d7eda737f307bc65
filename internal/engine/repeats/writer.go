package repeats

import "encoding/binary"

// Writer adds hashes from one goroutine at a time.
type Writer struct {
	finder *Finder
	// open is the block that each pile is filling, and filled how far, in bytes.
	open   [piles][]byte
	filled [piles]uint16
	// tags has the last tag in each open block.
	tags [piles]int32
	// kept holds each pile's full blocks, and places says where in the file the others are.
	kept   [piles][][]byte
	places [piles][]int64
	spare  []byte
	// refills counts the times that spare was made anew.
	refills int
	err     error
}

// Writer returns a new Writer. It may be called from any goroutine.
func (f *Finder) Writer() *Writer {
	w := &Writer{finder: f, spare: make([]byte, slabSize)}
	for pile := range w.open {
		w.open[pile], w.spare = w.spare[:blockSize], w.spare[blockSize:]
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.writers = append(f.writers, w)
	return w
}

// Add adds hashes that share a tag. If they cannot be stored, Each says so.
func (w *Writer) Add(tag int32, hashes ...uint64) {
	for len(hashes) > 0 {
		pile := hashes[0] >> (64 - pileBits)
		step := tag - w.tags[pile]
		entry := hashes[0]<<pileBits | uint64(uint8(step))
		if step > newTag && step < -newTag {
			hashes = hashes[1:]
		} else {
			entry = uint64(uint32(tag))<<pileBits | -newTag
		}
		filled := w.filled[pile]
		binary.LittleEndian.PutUint64(w.open[pile][filled:], entry)
		w.filled[pile], w.tags[pile] = filled+entrySize, tag
		if filled+entrySize == blockSize {
			w.store(pile)
		}
	}
}

// store puts a pile's full block away, and opens an empty one.
func (w *Writer) store(pile uint64) {
	if len(w.spare) == 0 {
		w.spare = w.newSlabs()
	}
	w.filled[pile], w.tags[pile] = 0, 0
	switch {
	case len(w.spare) > 0:
		w.kept[pile] = append(w.kept[pile], w.open[pile])
		w.open[pile], w.spare = w.spare[:blockSize], w.spare[blockSize:]
	case w.err == nil:
		var place int64
		place, w.err = w.finder.write(w.open[pile])
		w.places[pile] = append(w.places[pile], place)
	}
}

// newSlabs returns more memory each time, or none if there is no more room.
func (w *Writer) newSlabs() []byte {
	const mostSlabs = 8
	w.refills++
	size := min(int64(min(w.refills, mostSlabs)), w.finder.room.Load()/slabSize) * slabSize
	if size <= 0 || w.finder.room.Add(-size) < 0 {
		return nil
	}
	return make([]byte, size)
}
