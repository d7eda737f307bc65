// Package repeats finds the 64-bit hashes that occur more than once, in bounded memory.
//
// A GROUP BY misses the processor's cache on every row once its table outgrows it. Here the hashes
// are first dealt into piles by their leading bits, and each pile is counted in a table that fits.
package repeats

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const (
	pileBits = 8
	piles    = 1 << pileBits
	// An entry is a hash less its pile's bits, and then a byte: the step from the tag before it in its block, or from 0.
	// Where that byte is newTag, the entry holds a whole tag instead, for the entry after it.
	entrySize = 8
	newTag    = math.MinInt8
	// An odd number of cache lines, so that the piles' ends do not all compete for one set of them.
	blockSize = 1016 * entrySize
	slabSize  = piles * blockSize
)

// Repeat is a hash that was added Count times, with tags from Least to Most.
type Repeat struct {
	Hash        uint64
	Count       int64
	Least, Most int32
}

// LeftOut is the new tag of hashes that are not to be counted.
const LeftOut = math.MinInt32

// Finder collects hashes, which must be well mixed. Each takes 8 bytes, in memory or on disk, and 8 more if
// its tag is far from those of its neighbours.
type Finder struct {
	folder string
	// room is how many more bytes may stay in memory.
	room atomic.Int64

	mutex   sync.Mutex
	writers []*Writer
	spill   *os.File
	spilled int64
}

// New returns a Finder that keeps about memory bytes, and the rest in a file in folder. Each Writer takes up to 2 MiB more.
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

func (f *Finder) write(full []byte) (place int64, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.spill == nil {
		f.spill, err = os.CreateTemp(f.folder, "hashes-")
		if err != nil {
			return 0, err
		}
	}
	place = f.spilled
	f.spilled += blockSize
	_, err = f.spill.Write(full)
	return place, err
}

// Each calls visit with every repeated hash, from one goroutine at a time and in no order. The Writers must have finished.
// Every tag is first replaced by newTags[tag], unless newTags is nil.
func (f *Finder) Each(ctx context.Context, newTags []int32, visit func(Repeat)) error {
	return f.eachPile(ctx, newTags, func(_ int64, t *tally) error {
		t.eachRepeat(visit)
		return nil
	})
}

// EachTag is like Each, but calls visit with every tag that a repeated hash was added with. It returns how many hashes repeat.
func (f *Finder) EachTag(ctx context.Context, visit func(tag int32)) (repeated int64, err error) {
	err = f.eachPile(ctx, nil, func(pile int64, t *tally) error {
		t.eachRepeat(func(Repeat) { repeated++ })
		return f.read(pile, func(entries []byte) { t.repeatedTags(entries, visit) })
	})
	return repeated, err
}

// eachPile counts the piles on several goroutines, and gives them to use one at a time.
func (f *Finder) eachPile(ctx context.Context, newTags []int32, use func(pile int64, t *tally) error) error {
	for _, w := range f.writers {
		if w.err != nil {
			return fmt.Errorf("cannot write a temporary file; free some space, or point TMPDIR at a larger disk, and try again (%w)", w.err)
		}
	}
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	// A machine with many cores and one Writer has too few hashes for them all.
	for range min(runtime.GOMAXPROCS(0), 2*len(f.writers)) {
		group.Go(func() error {
			t := tally{newTags: newTags}
			for pile := next.Add(1) - 1; pile < piles && ctx.Err() == nil; pile = next.Add(1) - 1 {
				if err := f.count(pile, &t); err != nil {
					return err
				}
				f.mutex.Lock()
				err := use(pile, &t)
				f.mutex.Unlock()
				if err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}

func (f *Finder) count(pile int64, t *tally) error {
	size := 0
	for _, w := range f.writers {
		size += int(w.filled[pile]) + blockSize*(len(w.kept[pile])+len(w.places[pile]))
	}
	t.reset(pile, size/entrySize)
	if err := f.read(pile, t.mark); err != nil {
		return err
	}
	return f.read(pile, t.add)
}

// read gives a pile's entries to use, a block at a time.
func (f *Finder) read(pile int64, use func(entries []byte)) error {
	var buffer []byte
	for _, w := range f.writers {
		use(w.open[pile][:w.filled[pile]])
		for _, full := range w.kept[pile] {
			use(full)
		}
		for _, place := range w.places[pile] {
			if buffer == nil {
				buffer = make([]byte, blockSize)
			}
			if _, err := f.spill.ReadAt(buffer, place); err != nil {
				return fmt.Errorf("cannot read a temporary file back: %w", err)
			}
			use(buffer)
		}
	}
	return nil
}
