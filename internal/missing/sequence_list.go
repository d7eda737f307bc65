package missing

import (
	"cmp"
	"context"
	"encoding/csv"
	"slices"
	"strconv"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// mostListed keeps one stray number from filling a disk with all those below it.
const mostListed = 1_000_000_000

// listFunc adds a line for each number of a hole, with some cells after it.
type listFunc func(h hole, cells ...string) error

// listHoles writes every missing number, if a list was asked for.
func (c *sequenceCheck) listHoles(ctx context.Context) error {
	if c.ListPath == "" {
		return nil
	}
	progress.Step(ctx, "Write "+c.ListPath)
	return c.writeList(ctx, nil, func(list listFunc) error {
		return c.eachHole(ctx, func(h hole) error {
			if h.IsRecent {
				return nil
			}
			return list(h)
		})
	})
}

// writeList runs work, and writes what that lists if a list was asked for. The file appears only if it is complete.
func (c *sequenceCheck) writeList(ctx context.Context, moreColumns []string, work func(listFunc) error) error {
	if c.ListPath == "" {
		return work(func(hole, ...string) error { return nil })
	}
	file, err := safefile.NewStream(c.ListPath)
	if err != nil {
		return err
	}
	defer file.Discard()
	out := csv.NewWriter(file)
	_ = out.Write(slices.Concat(c.found.Missing.SequenceBy, []string{c.sql.Column.Name}, moreColumns)) // The writer keeps its error.
	var listed int64
	err = work(func(h hole, cells ...string) error {
		listed += h.size()
		if listed > mostListed {
			return fault.Inputf("more than %s numbers are missing, which is too many for --missing-file; "+
				"run without it to see the largest holes, or narrow the range", words.Number(mostListed))
		}
		line := slices.Concat(c.valuesOf(h.Counter), []string{""}, cells)
		for number := h.From; number <= h.To && ctx.Err() == nil; number++ {
			line[len(c.sql.By)] = strconv.FormatInt(number, 10)
			if err := out.Write(line); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
	out.Flush()
	if err := cmp.Or(err, out.Error()); err != nil {
		return err
	}
	return file.Publish()
}
