package duckdb

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	format "github.com/apache/iceberg-go"
	"golang.org/x/sync/errgroup"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/iceberg"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// icebergChange carries out the steps of a script that move rows.
type icebergChange struct {
	*icebergTable
	draft *iceberg.Draft
	// quarantine is the From of its scratch table.
	quarantine string
	// losing is the files that hold rows to remove, and removed those rows as they were read back.
	losing  []*iceberg.File
	removed *liveRows
}

// write writes the pieces that cut makes of each file, several at a time.
func (c *icebergChange) write(ctx context.Context, files []*iceberg.File, cut func(*iceberg.File) ([]iceberg.Piece, error),
) (written []format.DataFile, err error) {
	if err := c.mirror.Fetch(ctx, files, iceberg.EveryField); err != nil {
		return nil, err
	}
	var mutex sync.Mutex
	writers, writing := errgroup.WithContext(ctx)
	writers.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(files) && err == nil && writing.Err() == nil; i++ {
		var pieces []iceberg.Piece
		pieces, err = cut(files[i])
		for _, piece := range pieces {
			piece.From, piece.Local = files[i], c.mirror.Path(files[i])
			writers.Go(func() error {
				file, err := c.draft.Write(writing, piece, c.scratch)
				mutex.Lock()
				defer mutex.Unlock()
				written = append(written, file)
				return err
			})
		}
	}
	return written, cmp.Or(writers.Wait(), err, ctx.Err())
}

// setAside writes the listed rows to the quarantine's snapshot, and loads its scratch table from that.
func (c *icebergChange) setAside(ctx context.Context) error {
	query := fmt.Sprintf("SELECT DISTINCT row_id >> %d AS number FROM %s ORDER BY number", rowBits, sqlgen.RemovalTable)
	numbers, err := engine.Select[int](ctx, c.Session, query)
	if err != nil {
		return err
	}
	for _, number := range numbers {
		c.losing = append(c.losing, c.contents.Data[number])
	}
	written, err := c.write(ctx, c.losing, func(file *iceberg.File) ([]iceberg.Piece, error) {
		listed, err := c.positionsIn(ctx, sqlgen.RemovalTable, c.rows, file)
		return []iceberg.Piece{{Kept: listed, Partition: c.contents.PartitionOf(file)}}, err
	})
	if err != nil {
		return err
	}
	held := &iceberg.Contents{Table: c.contents.Table}
	if len(written) > 0 {
		if held, err = c.draft.SetAside(ctx, written); err != nil {
			return err
		}
	}
	table := sqlgen.Table{From: c.quarantine, Columns: c.table.Columns}
	c.removed, err = c.loadQuarantine(ctx, table, held, c.contents.Schema())
	return err
}

// remove writes each file that loses a row again, less those rows and the ones that were deleted before, as no old delete reaches it.
func (c *icebergChange) remove(ctx context.Context) error {
	if len(c.losing) == 0 {
		return nil
	}
	c.losing = c.contents.WithOtherSpellings(c.losing)
	written, err := c.write(ctx, c.losing, func(file *iceberg.File) ([]iceberg.Piece, error) {
		listed, err := c.positionsIn(ctx, sqlgen.RemovalTable, c.rows, file)
		if err != nil {
			return nil, err
		}
		deleted, err := c.positionsIn(ctx, c.rows.deleted, c.rows, file)
		kept := iceberg.OtherRows(file, slices.Compact(slices.Sorted(slices.Values(append(listed, deleted...)))))
		if len(kept) == 0 {
			return nil, err
		}
		return []iceberg.Piece{{Kept: kept, Partition: c.contents.PartitionOf(file)}}, err
	})
	if err != nil {
		return err
	}
	after, err := c.show(ctx, c.losing, written)
	if err != nil {
		return err
	}
	return c.proveFilesConserved(ctx, after)
}

// show writes the next snapshot, and makes the view one of that. Old files keep their numbers, by which the script skips them.
func (c *icebergChange) show(ctx context.Context, gone []*iceberg.File, added []format.DataFile) (*liveRows, error) {
	contents, err := c.draft.Replace(ctx, gone, added)
	if err != nil {
		return nil, err
	}
	key := func(file *iceberg.File) string { return fmt.Sprint(file.Sequence, " ", file.FilePath()) }
	old := map[string][]int64{}
	for number, file := range c.contents.Data {
		old[key(file)] = append(old[key(file)], int64(number))
	}
	numbers := map[*iceberg.File]int64{}
	var fresh []*iceberg.File
	for _, file := range contents.Data {
		if known := old[key(file)]; len(known) > 0 {
			numbers[file], old[key(file)] = known[0], known[1:]
		} else {
			numbers[file] = int64(len(c.contents.Data) + len(fresh))
			fresh = append(fresh, file)
		}
	}
	if err := c.mirror.Fetch(ctx, fresh, iceberg.EveryField); err != nil {
		return nil, err
	}
	rows, err := c.readLive(ctx, contents, contents.Schema(), numbers)
	if err != nil {
		return nil, err
	}
	return rows, c.showAsTable(ctx, rows)
}

// proveFilesConserved covers what the script's proofs do not: the rows of other days that share a file with a copy.
func (c *icebergChange) proveFilesConserved(ctx context.Context, after *liveRows) error {
	rowsOf := func(rows *liveRows, condition string) string {
		return fmt.Sprintf("SELECT %s FROM %s AS t WHERE %s", columnList(c.table.Columns), rows.from, condition)
	}
	losing := sqlgen.SpellList(c.losing, func(file *iceberg.File) string { return strconv.FormatInt(c.rows.numbers[file], 10) })
	var sums []engine.Row
	for _, query := range []string{
		rowsOf(c.rows, fmt.Sprintf("t.%s IN (%s)", c.hidden.file, losing)),
		rowsOf(after, fmt.Sprintf("t.%s >= %d", c.hidden.file, len(c.contents.Data))) + " UNION ALL " + rowsOf(c.removed, "TRUE"),
	} {
		sum, err := c.Session.Query(ctx, sqlgen.Table{Dialect: inMemory, From: "(" + query + ")", Columns: c.table.Columns}.Checksum())
		if err != nil {
			return err
		}
		sums = append(sums, sum...)
	}
	if !slices.Equal(sums[0], sums[1]) {
		return fmt.Errorf("its data files %w: the new ones and the quarantine do not hold the rows of the old ones", iceberg.ErrUnwritable)
	}
	return nil
}

// restore appends the quarantine's rows in new files, as expiry removes those of its snapshot.
func (c *icebergChange) restore(ctx context.Context) error {
	held := c.quarantines[c.quarantine]
	written, err := c.write(ctx, held.rows.Data, func(file *iceberg.File) ([]iceberg.Piece, error) {
		return c.byPartition(ctx, held.rows, file)
	})
	if err != nil || len(written) == 0 {
		return err
	}
	_, err = c.show(ctx, nil, written)
	return err
}

// byPartition divides a file by the table's current spec, where later deletes will look for its rows.
func (c *icebergChange) byPartition(ctx context.Context, rows *liveRows, file *iceberg.File) (pieces []iceberg.Piece, err error) {
	ids, moves := c.contents.SourceFields(file)
	if !moves {
		return []iceberg.Piece{{Kept: iceberg.OtherRows(file, nil), Partition: c.contents.PartitionOf(file)}}, nil
	}
	// A mark before each value tells the empty string from NULL.
	selected := []string{fmt.Sprintf("t.%s - %d", c.hidden.row, rows.firstRow(file))}
	for _, id := range ids {
		value, path := "t", c.contents.FieldPath(id)
		for _, field := range path {
			value += "." + Quote(field.Name)
		}
		selected = append(selected, "'=' || "+toText(value, path[len(path)-1].Type))
	}
	found, err := c.Session.Query(ctx, fmt.Sprintf("SELECT %s FROM %s AS t WHERE t.%s = %d ORDER BY 1",
		strings.Join(selected, ", "), rows.from, c.hidden.file, rows.numbers[file]))
	if err != nil {
		return nil, err
	}
	partitionOf, places := c.contents.Partitioner(), map[string]int{}
	err = engine.EachRow(found, func(row engine.Row) error {
		texts := make([]*string, len(ids))
		for i, marked := range row[1:] {
			if marked != "" {
				texts[i] = new(marked[1:])
			}
		}
		partition, err := partitionOf(texts)
		if err != nil {
			return err
		}
		key := partition.Key()
		if _, found := places[key]; !found {
			places[key] = len(pieces)
			pieces = append(pieces, iceberg.Piece{Partition: partition})
		}
		position, err := strconv.ParseInt(row[0], 10, 64)
		pieces[places[key]].Kept = append(pieces[places[key]].Kept, position)
		return err
	})
	return pieces, err
}
