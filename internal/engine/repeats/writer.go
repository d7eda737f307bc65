package repeats

import "encoding/binary"

// Writer adds hashes from one goroutine at a time.
type Writer struct {
	finder *Finder
	// open is the block that each pile is filling, and filled how far, in bytes.
	open   [piles][]byte
	filled [piles]uint16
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
	for _, hash := range hashes {
		pile := hash >> (64 - pileBits)
		filled := w.filled[pile]
		entry := w.open[pile][filled:][:entrySize]
		binary.LittleEndian.PutUint64(entry, hash)
		binary.LittleEndian.PutUint32(entry[8:], uint32(tag))
		w.filled[pile] = filled + entrySize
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
	w.filled[pile] = 0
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
	slabs := make([]byte, size)
	preferHugePages(slabs)
	return slabs
}
