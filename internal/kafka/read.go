package kafka

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A fetch asks for few bytes, and for twice as many each time that it goes on near where the last one ended.
const smallestFetch, largestFetch = 32 << 10, 4 << 20

// Record is a committed record, without its content. Its Time is zero if it has none.
type Record struct {
	Offset      int64
	Time        time.Time
	IsTombstone bool
}

// fetched is all the committed records of a partition from one offset up to, and not including, next.
type fetched struct {
	partition  int32
	from, next int64
	records    []Record
	bytes      int32
}

// Read visits the committed records between two offsets, both included, which must be within the partition's Start and Stable.
// It is quickest for offsets in ascending order, as what one fetch brings beyond its range is kept for the next call.
//
// It sends its own fetches. A consumer is never told that it has passed offsets with no record, and would wait for ever after the last.
func (t *Topic) Read(ctx context.Context, partition int32, from, to int64, visit func(Record)) error {
	for from <= to {
		if last := t.fetched; last.partition != partition || from < last.from || from >= last.next {
			if err := t.ask(ctx, func(ctx context.Context) error { return t.fetch(ctx, partition, from) }); err != nil {
				return err
			}
		}
		records := t.fetched.records
		first, _ := slices.BinarySearchFunc(records, from, func(r Record, offset int64) int { return cmp.Compare(r.Offset, offset) })
		for _, record := range records[first:] {
			if record.Offset > to {
				break
			}
			visit(record)
		}
		from = t.fetched.next
	}
	return nil
}

func (t *Topic) fetch(ctx context.Context, partition int32, from int64) error {
	bytes := int32(smallestFetch)
	if last := t.fetched; last.partition == partition && from >= last.next && from-last.next < min(100, last.next-last.from) {
		bytes = min(2*last.bytes, largestFetch)
	}
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = partition, from, bytes
	request := kmsg.NewPtrFetchRequest()
	request.IsolationLevel = readCommitted
	request.MinBytes, request.MaxBytes, request.MaxWaitMillis = 1, bytes, 500
	request.Topics = []kmsg.FetchRequestTopic{{Topic: t.Topic, TopicID: t.id, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	response, err := request.RequestWith(ctx, t.client.Broker(int(t.leaders[partition])))
	switch {
	case err != nil:
		return err
	case response.ErrorCode != 0:
		return kerr.ErrorForCode(response.ErrorCode)
	case len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1:
		return errIncomplete
	}
	options := kgo.ProcessFetchPartitionOpts{Offset: from, IsolationLevel: kgo.ReadCommitted(), Topic: t.Topic, Partition: partition}
	got, next := kgo.ProcessFetchPartition(options, &response.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	if got.Err != nil {
		return got.Err
	}
	if next <= from {
		return errIncomplete // An empty answer may be a quota's, and does not show that the offsets hold nothing.
	}
	t.fetched = fetched{partition: partition, from: from, next: next, bytes: bytes}
	for _, r := range got.Records {
		record := Record{Offset: r.Offset, IsTombstone: r.Value == nil}
		if r.Timestamp.UnixMilli() > 0 {
			record.Time = r.Timestamp
		}
		t.fetched.records = append(t.fetched.records, record)
	}
	return nil
}
