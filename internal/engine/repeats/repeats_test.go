package repeats_test

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/repeats"
)

// fill adds hashes that crowd into four piles, so that blocks fill up, and returns what a map makes of them.
func fill(finder *repeats.Finder, entries int) map[uint64]repeats.Repeat {
	random := rand.New(rand.NewPCG(1, 2))
	writers := []*repeats.Writer{finder.Writer(), finder.Writer(), finder.Writer()}
	want := map[uint64]repeats.Repeat{}
	for range entries {
		hash := random.Uint64N(4)<<62 | random.Uint64N(uint64(entries/4+1))*0x9E3779B97F4A7C15>>10
		if random.IntN(10) == 0 {
			hash = 0
		}
		// Most steps between tags are near the most that a byte holds.
		tag := int32(random.IntN(140))
		if random.IntN(5) == 0 {
			tag = int32(random.Uint32())
		}
		writers[random.IntN(len(writers))].Add(tag, hash)
		seen, ok := want[hash]
		if !ok {
			seen = repeats.Repeat{Hash: hash, Least: tag, Most: tag}
		}
		want[hash] = repeats.Repeat{Hash: hash, Count: seen.Count + 1, Least: min(seen.Least, tag), Most: max(seen.Most, tag)}
	}
	maps.DeleteFunc(want, func(_ uint64, seen repeats.Repeat) bool { return seen.Count == 1 })
	return want
}

func TestEqualsAMap(t *testing.T) {
	for _, entries := range []int{0, 30, 100_000} {
		for _, memory := range []uint64{0, 500_000, 1 << 30} {
			folder := t.TempDir()
			finder := repeats.New(folder, memory)
			want, got := fill(finder, entries), map[uint64]repeats.Repeat{}
			err := finder.Each(t.Context(), nil, func(seen repeats.Repeat) { got[seen.Hash] = seen })
			if err != nil || !maps.Equal(got, want) {
				t.Errorf("%d entries in %d bytes: got %d repeats and %v, want %d", entries, memory, len(got), err, len(want))
			}
			var tags, wantTags int64
			for _, seen := range want {
				wantTags += seen.Count
			}
			hashes, err := finder.EachTag(t.Context(), func(int32) { tags++ })
			if err != nil || tags != wantTags || hashes != int64(len(want)) {
				t.Errorf("%d entries in %d bytes: got %d tags of %d hashes and %v, want %d of %d",
					entries, memory, tags, hashes, err, wantTags, len(want))
			}
			files, _ := os.ReadDir(folder)
			if wantSpill := entries > 1000 && uint64(8*entries) > memory; (len(files) == 1) != wantSpill {
				t.Errorf("%d entries in %d bytes left %d files", entries, memory, len(files))
			}
			err = finder.Close()
			files, _ = os.ReadDir(folder)
			if err != nil || len(files) > 0 {
				t.Errorf("Close gave %v and left %d files", err, len(files))
			}
		}
	}
}

func TestTagsCanBeReplacedAndLeftOut(t *testing.T) {
	finder := repeats.New(t.TempDir(), 1<<20)
	writer := finder.Writer()
	for tag, hash := range []uint64{7, 7, 7, 8, 8} {
		writer.Add(int32(tag), hash)
	}
	var got []repeats.Repeat
	newTags := []int32{50, repeats.LeftOut, -3, 1, repeats.LeftOut}
	err := finder.Each(t.Context(), newTags, func(seen repeats.Repeat) { got = append(got, seen) })
	if want := (repeats.Repeat{Hash: 7, Count: 2, Least: -3, Most: 50}); err != nil || len(got) != 1 || got[0] != want {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}

func TestAFailedSpillIsAnError(t *testing.T) {
	finder := repeats.New(filepath.Join(t.TempDir(), "absent"), 0)
	fill(finder, 100_000)
	if err := finder.Each(t.Context(), nil, func(repeats.Repeat) {}); err == nil || !strings.Contains(err.Error(), "TMPDIR") {
		t.Errorf("got %v, want advice on TMPDIR", err)
	}
}

func TestACancelledCountIsAnError(t *testing.T) {
	finder := repeats.New(t.TempDir(), 1<<20)
	fill(finder, 30)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := finder.Each(ctx, nil, func(repeats.Repeat) {}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
