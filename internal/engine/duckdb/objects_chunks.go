package duckdb

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/internal/objects"
)

// This file fetches what a statement needs of sparse Parquet copies, going by DuckDB's plan for it.
// A plan that is misread costs only time: the statement strays into a hole and fails, and is run again with more.

// reading runs a statement once its chunks are there.
func (s *Session) reading(ctx context.Context, statement string, run func() error) error {
	if s.mirror == nil || !strings.Contains(statement, "read_parquet(") || strings.HasPrefix(statement, "DESCRIBE") || !s.mirror.HasHoles() {
		return s.withURLs(run())
	}
	scans, err := s.scansOf(ctx, statement)
	if err != nil {
		return s.withURLs(err)
	}
	for _, wanted := range []func(objects.Chunk) bool{
		func(chunk objects.Chunk) bool {
			return slices.ContainsFunc(scans, func(scan parquetScan) bool { return scan.reads(chunk.Column) && scan.reaches(chunk) })
		},
		func(chunk objects.Chunk) bool {
			return slices.ContainsFunc(scans, func(scan parquetScan) bool { return scan.reads(chunk.Column) })
		},
		func(objects.Chunk) bool { return true },
	} {
		if err := s.mirror.FetchChunks(ctx, s.mirror.sparse, wanted); err != nil {
			return err
		}
		err = run()
		if err == nil || ctx.Err() != nil || isOutOfMemory(err) || !s.mirror.HasHoles() {
			break
		}
	}
	return s.withURLs(err)
}

// planNode is an operator of a plan.
type planNode struct {
	Name     string
	Children []planNode
	Details  struct {
		Function             string
		Projections, Filters planLines
	} `json:"extra_info"`
}

// planLines is one line or several.
type planLines []string

func (l *planLines) UnmarshalJSON(data []byte) error {
	var line string
	if json.Unmarshal(data, &line) == nil {
		*l = planLines{line}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(l))
}

func (s *Session) scansOf(ctx context.Context, statement string) ([]parquetScan, error) {
	rows, err := s.queryOnce(ctx, "EXPLAIN (FORMAT json) "+statement)
	if err != nil {
		return nil, err
	}
	var nodes []planNode
	for _, row := range rows {
		_ = json.Unmarshal([]byte(row[len(row)-1]), &nodes) // With no scans, the statement fails until it has everything.
	}
	var scans []parquetScan
	for len(nodes) > 0 {
		node := nodes[0]
		nodes = append(nodes[1:], node.Children...)
		if strings.EqualFold(node.Details.Function, "read_parquet") {
			scans = append(scans, newScan(node.Details.Projections, node.Details.Filters))
		}
	}
	return scans, nil
}

// parquetScan is one reading of the files.
type parquetScan struct {
	// text has the names of its columns, in lower case, and named remembers which those are.
	text  string
	named map[string]bool
	// ranges are those to which its filters confine a column of times, by the column's name in lower case.
	ranges map[string][]timeRange
}

// timeRange leaves out its end.
type timeRange struct{ first, end time.Time }

// timeBound matches a column's comparison with a time, as a plan shows it, and an AND that follows.
var timeBound = regexp.MustCompile(`("(?:[^"]|"")+"|[\pL\pN_]+) (>=?|<=?|=) '(\d{4}-\d\d-\d\d[ \d:]*)[^']*'::[A-Z_ ]+(\) AND \()?`)

// newScan reads the filters that Source.Bounds spells: ranges joined by OR, of which the optimizer may have dropped an end.
func newScan(projections, filters []string) parquetScan {
	scan := parquetScan{named: map[string]bool{}, ranges: map[string][]timeRange{}}
	scan.text = strings.ToLower(strings.Join(slices.Concat(projections, filters), "\n"))
	awaitsEnd := ""
	for _, bound := range timeBound.FindAllStringSubmatch(strings.Join(filters, "\n"), -1) {
		column := strings.ToLower(strings.ReplaceAll(strings.Trim(bound[1], `"`), `""`, `"`))
		operator, at, ranges := bound[2], planTime(bound[3]), scan.ranges[column]
		found := timeRange{time.Unix(-1<<50, 0), time.Unix(1<<50, 0)}
		if operator[0] != '<' {
			found.first = at
		}
		if operator == "<" {
			found.end = at
		} else if operator[0] != '>' {
			found.end = at.Add(time.Second)
		}
		if awaitsEnd == column && operator[0] == '<' {
			ranges[len(ranges)-1].end = found.end
		} else {
			scan.ranges[column] = append(ranges, found)
		}
		awaitsEnd = ""
		if operator[0] == '>' && bound[4] != "" {
			awaitsEnd = column
		}
	}
	return scan
}

func planTime(text string) time.Time {
	const layout = time.DateTime
	parsed, _ := time.Parse(layout[:min(len(text), len(layout))], text) // The pattern admits little else.
	return parsed
}

func (s parquetScan) reads(column string) bool {
	isNamed, known := s.named[column]
	if !known {
		name := strings.ReplaceAll(regexp.QuoteMeta(strings.ToLower(column)), `"`, `""?`)
		isNamed = regexp.MustCompile(`(^|[^\pL\pN_:])` + strings.ToValidUTF8(name, ".") + `($|[^\pL\pN_])`).MatchString(s.text)
		s.named[column] = isNamed
	}
	return isNamed
}

// reaches reports whether the statistics of a chunk's row group leave it among those that the scan reads.
func (s parquetScan) reaches(chunk objects.Chunk) bool {
	for _, times := range chunk.Times {
		ranges := s.ranges[strings.ToLower(times.Column)]
		overlaps := func(r timeRange) bool { return times.First.Before(r.end) && !times.Last.Before(r.first) }
		wantsNulls := times.HasNulls && strings.Contains(s.text, "is null")
		if len(ranges) > 0 && !slices.ContainsFunc(ranges, overlaps) && !wantsNulls {
			return false
		}
	}
	return true
}
