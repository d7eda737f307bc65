package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Topic is an open topic. It serves one goroutine.
type Topic struct {
	Address
	security Security
	client   *kgo.Client
	id       [16]byte
	// leaders has each partition's broker.
	leaders []int32
	fetched fetched
}

// Bounds are the offsets that a partition holds: from Start up to, and not including, End.
// Those from Stable on wait for an open transaction, and cannot be read yet.
type Bounds struct{ Start, Stable, End int64 }

// These are in the protocol's own terms.
const (
	readUncommitted, readCommitted int8  = 0, 1
	atEnd, atStart                 int64 = -1, -2
)

// Open connects, and finds the topic's partitions. The caller must call Close.
func Open(ctx context.Context, address Address, given Security) (*Topic, error) {
	security, err := given.withEnvironment(address)
	if err != nil {
		return nil, err
	}
	options, err := security.options(address)
	if err != nil {
		return nil, err
	}
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(address.Brokers...), kgo.ClientID("unreplay"),
		kgo.DisableClientMetrics(), kgo.DialTimeout(patience/4), kgo.RequestRetries(len(address.Brokers)))...)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", address, err)
	}
	t := &Topic{Address: address, security: security, client: client}
	if err := t.ask(ctx, t.findLeaders); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Close drops the connections.
func (t *Topic) Close() { t.client.Close() }

func (t *Topic) findLeaders(ctx context.Context) error {
	request := kmsg.NewPtrMetadataRequest()
	request.AllowAutoTopicCreation = false
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &t.Topic}}
	response, err := request.RequestWith(ctx, t.client)
	if err != nil {
		return err
	}
	if len(response.Topics) != 1 {
		return errIncomplete
	}
	topic := response.Topics[0]
	err = kerr.ErrorForCode(topic.ErrorCode)
	switch {
	case errors.Is(err, kerr.UnknownTopicOrPartition):
		return errNoTopic
	case err != nil:
		return err
	case t.leaders != nil && topic.TopicID != t.id:
		return errRecreated
	}
	leaders := make([]int32, len(topic.Partitions))
	for _, partition := range topic.Partitions {
		if partition.Leader < 0 || partition.Partition < 0 || int(partition.Partition) >= len(leaders) {
			return kerr.LeaderNotAvailable
		}
		leaders[partition.Partition] = partition.Leader
	}
	t.id, t.leaders = topic.TopicID, leaders
	return nil
}

// Bounds returns those of each partition, by its number.
func (t *Topic) Bounds(ctx context.Context) ([]Bounds, error) {
	count := len(t.leaders)
	starts, err := t.listOffsets(ctx, atStart, readUncommitted)
	if err != nil {
		return nil, err
	}
	stables, err := t.listOffsets(ctx, atEnd, readCommitted)
	if err != nil {
		return nil, err
	}
	ends, err := t.listOffsets(ctx, atEnd, readUncommitted)
	if err != nil {
		return nil, err
	}
	bounds := make([]Bounds, count)
	for i := range int32(count) {
		bounds[i] = Bounds{Start: starts[i], Stable: stables[i], End: ends[i]}
	}
	return bounds, nil
}

// OffsetsAt returns, by partition, the first offset whose record is stamped at or after a time. It is -1 where there is none.
func (t *Topic) OffsetsAt(ctx context.Context, at time.Time) (map[int32]int64, error) {
	return t.listOffsets(ctx, max(0, at.UnixMilli()), readCommitted)
}

func (t *Topic) listOffsets(ctx context.Context, timestamp int64, isolation int8) (map[int32]int64, error) {
	offsets := map[int32]int64{}
	err := t.ask(ctx, func(ctx context.Context) error {
		wanted := kmsg.ListOffsetsRequestTopic{Topic: t.Topic}
		for number := range t.leaders {
			partition := kmsg.NewListOffsetsRequestTopicPartition()
			partition.Partition, partition.Timestamp = int32(number), timestamp
			wanted.Partitions = append(wanted.Partitions, partition)
		}
		request := kmsg.NewPtrListOffsetsRequest()
		request.IsolationLevel = isolation
		request.Topics = []kmsg.ListOffsetsRequestTopic{wanted}
		response, err := request.RequestWith(ctx, t.client)
		if err != nil {
			return err
		}
		for _, topic := range response.Topics {
			for _, partition := range topic.Partitions {
				if err := kerr.ErrorForCode(partition.ErrorCode); err != nil {
					return err
				}
				offsets[partition.Partition] = partition.Offset
			}
		}
		if len(offsets) != len(t.leaders) {
			return errIncomplete
		}
		return nil
	})
	return offsets, err
}
