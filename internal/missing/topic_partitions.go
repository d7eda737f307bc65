package missing

import (
	"context"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/kafka"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// mostPartitions bounds the counters that are fetched, of all the topics in a table.
const mostPartitions = 100_000

// counterEnd is the first or the last row of a counter.
type counterEnd struct {
	Counter string
	Number  int64
	Time    time.Time
}

// partition is one of the topic's, with what the table has of it.
type partition struct {
	kafka.Bounds
	number      int32
	counter     string
	hasRows     bool
	first, last counterEnd
	// isLacking is set if it has lost records and no row, and isSampled once it has been searched for offsets with no record.
	isLacking, isSampled bool
	backlog              backlog
}

// backlog is what follows a partition's last row.
type backlog struct {
	from, offsets int64
	oldest        time.Time
}

// matchPartitions pairs the table's counters with the topic's partitions, and refuses a topic that cannot be the table's.
func (c *topicCheck) matchPartitions(ctx context.Context) error {
	ends, err := engine.Select[counterEnd](ctx, c.table.Reader, c.sql.Ends(2*mostPartitions))
	if err != nil {
		return err
	}
	// The topic is asked second, so that it is never behind the table.
	bounds, err := c.topic.Bounds(ctx)
	if err != nil {
		return err
	}
	topicAt, err := c.topicPlace(ends, len(bounds))
	if err != nil {
		return err
	}
	c.partitions = make([]partition, len(bounds))
	for i := range bounds {
		values := []string{strconv.Itoa(i)}
		if topicAt >= 0 {
			values = slices.Insert(values, topicAt, c.topic.Topic)
		}
		c.partitions[i] = partition{Bounds: bounds[i], number: int32(i), counter: strings.Join(values, sqlgen.LabelSeparator)}
	}
	c.byCounter = map[string]*partition{}
	var others []string
	for _, end := range ends {
		values := c.valuesOf(end.Counter)
		if topicAt >= 0 && values[topicAt] != c.topic.Topic {
			others = append(others, values[topicAt])
			continue
		}
		if topicAt >= 0 {
			values = slices.Delete(values, topicAt, topicAt+1)
		}
		if err := c.addEnd(end, append(values, "0")[0]); err != nil {
			return err
		}
	}
	return c.checkOtherTopics(others)
}

// topicPlace says which column of --sequence-by names the topic, or is -1 if none does.
func (c *topicCheck) topicPlace(ends []counterEnd, partitions int) (int, error) {
	by := c.found.Missing.SequenceBy
	switch {
	case len(by) > 2 || len(ends) == 2*mostPartitions || (len(by) == 0 && partitions > 1):
		return 0, fault.Inputf("%s has %s; give --sequence-by the partition's column, and the topic's too if the table holds several",
			c.topic, words.Count(partitions, "partition", "partitions"))
	case len(by) < 2:
		return -1, c.checkOneTopic()
	}
	if named := slices.IndexFunc(by, loader.IsTopicName); named >= 0 {
		return named, nil
	}
	if len(ends) > 0 && partitionNumber(c.valuesOf(ends[0].Counter)[0]) >= 0 {
		return 1, nil
	}
	return 0, nil
}

// checkOneTopic goes by a column of topics that --sequence-by does not name.
func (c *topicCheck) checkOneTopic() error {
	if err := c.checkNotMixed(); err != nil {
		return err
	}
	if named := c.topicNamed(); named != "" && named != c.topic.Topic {
		return c.checkOtherTopics([]string{named})
	}
	return nil
}

func (c *topicCheck) checkOtherTopics(others []string) error {
	slices.Sort(others)
	names := words.List(slices.Compact(others), namedRanges)
	switch {
	case len(others) == 0:
	case len(c.byCounter) == 0:
		return fault.Inputf("no row of %s is from the topic %s; they are from %.300s", c.table.Source.Label, c.topic.Topic, names)
	default:
		c.note("Only the rows of the topic %s were checked, and not those of %.300s.", c.topic.Topic, names)
	}
	return nil
}

// partitionNumber is negative for text that is none. A decimal column spells 2 as 2.0.
func partitionNumber(text string) int64 {
	number, isNumber := new(big.Float).SetString(strings.TrimSpace(text))
	if !isNumber || !number.IsInt() {
		return -1
	}
	whole, _ := number.Int64()
	return whole
}

// addEnd is given each counter's first row, and then its last if that is another.
func (c *topicCheck) addEnd(end counterEnd, partitionText string) error {
	const doubt = "so it is another topic, or was deleted and made again; " +
		"check --against, or leave out the older topic's rows with --where"
	label, number := c.table.Source.Label, partitionNumber(partitionText)
	switch {
	case number < 0:
		return fault.Inputf("%s has the partition %.40q, which is no partition's number; check --sequence-by", label, partitionText)
	case number >= int64(len(c.partitions)):
		return fault.Inputf("%s has rows of partition %d, which %s lacks, %s", label, number, c.topic, doubt)
	}
	p := &c.partitions[number]
	switch {
	case end.Number < 0:
		return fault.Inputf("%s has the offset %d, which no record can have; leave such rows out with --where", label, end.Number)
	case end.Number >= p.End:
		return fault.Inputf("%s has the offset %d of partition %d, but %s has only reached %d there, %s",
			label, end.Number, number, c.topic, p.End, doubt)
	case p.hasRows && p.counter != end.Counter:
		return fault.Inputf("%s spells partition %d in two ways, one of them %.40q; audit a view that spells it in one",
			label, number, partitionText)
	case !p.hasRows:
		p.hasRows, p.counter, p.first = true, end.Counter, end
		c.byCounter[end.Counter] = p
	}
	p.last = end
	return nil
}
