// Package repeats finds the 64-bit hashes that occur more than once, in bounded memory.
//
// A GROUP BY misses the processor's cache on every row once its table outgrows it. Here the hashes
// are first dealt into piles by their leading bits, and each pile is counted in a table that fits.
package repeats

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const (
	pileBits = 10
	piles    = 1 << pileBits
	// An entry is a hash and its tag.
	entrySize = 12
	blockSize = 1024 * entrySize
)

// Repeat is a hash that was added Count times, with tags from Least to Most.
type Repeat struct {
	Hash        uint64
	Count       int64
	Least, Most int32
}

// Finder collects hashes, which must be well mixed. Each takes 12 bytes, in memory or on disk.
type Finder struct {
	folder string
	// room is how many more bytes may stay in memory.
	room atomic.Int64

	mutex   sync.Mutex
	writers []*Writer
	spill   *os.File
	spilled int64
}

// New returns a Finder that keeps about memory bytes, and the rest in a file in folder. Each Writer takes up to 12 MiB more.
func New(folder string, memory uint64) *Finder {
	f := &Finder{folder: folder}
	f.room.Store(int64(memory))
	return f
}

// Close removes what was spilled.
func (f *Finder) Close() error {
	f.writers = nil
	if f.spill == nil {
		return nil
	}
	return errors.Join(f.spill.Close(), os.Remove(f.spill.Name()))
}

// Writer adds hashes from one goroutine at a time.
type Writer struct {
	finder *Finder
	open   [piles][]byte
	// kept holds each pile's full blocks, and places says where in the file the others are.
	kept   [piles][][]byte
	places [piles][]int64
	err    error
}

// Writer returns a new Writer. It may be called from any goroutine.
func (f *Finder) Writer() *Writer {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.writers = append(f.writers, &Writer{finder: f})
	return f.writers[len(f.writers)-1]
}

// Add adds a hash. If it cannot be stored, Each says so.
func (w *Writer) Add(hash uint64, tag int32) {
	pile := hash >> (64 - pileBits)
	block := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(w.open[pile], hash), uint32(tag))
	if len(block) == blockSize {
		block = w.store(pile, block)
	}
	w.open[pile] = block
}

// store puts a full block away, and returns an empty one.
func (w *Writer) store(pile uint64, block []byte) []byte {
	if w.finder.room.Add(-blockSize) >= 0 {
		w.kept[pile] = append(w.kept[pile], block)
		return make([]byte, 0, blockSize)
	}
	if w.err == nil {
		var place int64
		place, w.err = w.finder.write(block)
		w.places[pile] = append(w.places[pile], place)
	}
	return block[:0]
}

func (f *Finder) write(block []byte) (place int64, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.spill == nil {
		if f.spill, err = os.CreateTemp(f.folder, "hashes-"); err != nil {
			return 0, err
		}
	}
	place, f.spilled = f.spilled, f.spilled+blockSize
	_, err = f.spill.Write(block)
	return place, err
}

// Each calls visit with every repeated hash, from one goroutine at a time and in no order. The Writers must have finished.
func (f *Finder) Each(ctx context.Context, visit func(Repeat)) error {
	for _, w := range f.writers {
		if w.err != nil {
			return fmt.Errorf("cannot write a temporary file; free some space, or point TMPDIR at a larger disk, and try again (%w)", w.err)
		}
	}
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), len(f.writers)) {
		group.Go(func() error {
			var t tally
			for pile := next.Add(1) - 1; pile < piles && ctx.Err() == nil; pile = next.Add(1) - 1 {
				if err := f.count(pile, &t); err != nil {
					return err
				}
				f.mutex.Lock()
				for _, seen := range t.seen {
					if seen.Count > 1 {
						visit(seen)
					}
				}
				f.mutex.Unlock()
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func (f *Finder) count(pile int64, t *tally) error {
	t.reset()
	var buffer [blockSize]byte
	for _, w := range f.writers {
		t.add(w.open[pile])
		for _, block := range w.kept[pile] {
			t.add(block)
		}
		for _, place := range w.places[pile] {
			if _, err := f.spill.ReadAt(buffer[:], place); err != nil {
				return fmt.Errorf("cannot read a temporary file back: %w", err)
			}
			t.add(buffer[:])
		}
	}
	return nil
}
