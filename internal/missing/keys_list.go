package missing

import (
	"cmp"
	"encoding/csv"
	"slices"

	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// sortedAtOnce is how many keys are put in order together. A longer list is in runs of about so many.
const sortedAtOnce = 200_000

// keyList writes keys as CSV, as their source has them. A nil one writes nothing.
type keyList struct {
	file    *safefile.Stream
	csv     *csv.Writer
	parts   int
	waiting []listedKey
}

// newKeyList returns nil if there is no path. The caller must call discard.
func newKeyList(path string, header []string) (*keyList, error) {
	if path == "" {
		return nil, nil
	}
	file, err := safefile.NewStream(path)
	if err != nil {
		return nil, err
	}
	list := &keyList{file: file, csv: csv.NewWriter(file), parts: len(header)}
	_ = list.csv.Write(header) // The writer keeps its error for flush.
	return list, nil
}

func (l *keyList) add(keys []listedKey) error {
	if l == nil {
		return nil
	}
	l.waiting = append(l.waiting, keys...)
	if len(l.waiting) < sortedAtOnce {
		return nil
	}
	return l.flush()
}

// flush writes the keys by day and time, and whole numbers of one time by their value.
func (l *keyList) flush() error {
	slices.SortFunc(l.waiting, func(a, b listedKey) int {
		return cmp.Or(cmp.Compare(a.day, b.day), cmp.Compare(a.micros, b.micros), cmp.Compare(len(a.id), len(b.id)), cmp.Compare(a.id, b.id))
	})
	for _, key := range l.waiting {
		if err := l.csv.Write(sqlgen.SplitKey(key.written(), l.parts)); err != nil {
			return err
		}
	}
	l.waiting = l.waiting[:0]
	l.csv.Flush()
	return l.csv.Error()
}

// publish replaces any earlier list, even with an empty one.
func (l *keyList) publish() error {
	if l == nil {
		return nil
	}
	if err := l.flush(); err != nil {
		return err
	}
	return l.file.Publish()
}

func (l *keyList) discard() {
	if l != nil {
		l.file.Discard()
	}
}
