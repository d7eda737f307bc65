package kafkatest

import (
	"context"
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Client connects until the test ends.
func (b Broker) Client(t testing.TB, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(b.Address), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.DisableClientMetrics(), kgo.MetadataMinAge(50*time.Millisecond), kgo.ProducerLinger(0))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// Topic is a topic that a test writes.
type Topic struct {
	Name, URL string
	t         testing.TB
	broker    Broker
	client    *kgo.Client
}

// NewTopic creates a topic. Its settings are names and values in turn.
func (b Broker) NewTopic(t testing.TB, name string, partitions int32, settings ...string) Topic {
	t.Helper()
	topic := Topic{Name: name, URL: "kafka://" + b.Address + "/" + name, t: t, broker: b, client: b.Client(t)}
	wanted := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: partitions, ReplicationFactor: 1}
	for i := 0; i < len(settings); i += 2 {
		wanted.Configs = append(wanted.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: settings[i], Value: &settings[i+1]})
	}
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, wanted)
	Await(t, "the topic to be created", func(ctx context.Context) bool {
		response, err := request.RequestWith(ctx, topic.client)
		return err == nil && response.Topics[0].ErrorCode == 0
	})
	return topic
}

// Records makes some for a partition, each with a key and a value of its own.
func Records(partition int32, count int, stamp time.Time) []*kgo.Record {
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = &kgo.Record{Partition: partition, Key: fmt.Append(nil, "key ", i), Value: []byte(rand.Text()), Timestamp: stamp}
	}
	return records
}

// Write produces records, and sets their offsets.
func (topic Topic) Write(records ...*kgo.Record) {
	topic.t.Helper()
	for _, record := range records {
		record.Topic = topic.Name
	}
	must(topic.t, topic.client.ProduceSync(topic.t.Context(), records...).FirstErr())
}

// Begin writes records in a transaction. Ending that returns once its marker is in the first record's partition.
func (topic Topic) Begin(records ...*kgo.Record) (end func(commit bool)) {
	topic.t.Helper()
	topic.client = topic.broker.Client(topic.t, kgo.TransactionalID(rand.Text()), kgo.TransactionTimeout(5*time.Minute))
	must(topic.t, topic.client.BeginTransaction())
	topic.Write(records...)
	return func(commit bool) {
		must(topic.t, topic.client.EndTransaction(topic.t.Context(), kgo.TransactionEndTry(commit)))
		Await(topic.t, "the transaction's marker", func(ctx context.Context) bool {
			return topic.stableOffset(ctx, records[0].Partition) > records[0].Offset
		})
	}
}

func (topic Topic) stableOffset(ctx context.Context, partition int32) int64 {
	wanted := kmsg.NewListOffsetsRequestTopicPartition()
	wanted.Partition, wanted.Timestamp = partition, -1
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = 1
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: topic.Name, Partitions: []kmsg.ListOffsetsRequestTopicPartition{wanted}}}
	response, err := request.RequestWith(ctx, topic.client)
	must(topic.t, err)
	return response.Topics[0].Partitions[0].Offset
}

// Expire deletes a partition's records before an offset, as retention would.
func (topic Topic) Expire(partition int32, before int64) {
	topic.t.Helper()
	request := kmsg.NewPtrDeleteRecordsRequest()
	request.Topics = []kmsg.DeleteRecordsRequestTopic{{Topic: topic.Name,
		Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Partition: partition, Offset: before}}}}
	response, err := request.RequestWith(topic.t.Context(), topic.client)
	must(topic.t, err)
	must(topic.t, kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode))
}

// Names lists the cluster's topics and its consumer groups.
func (b Broker) Names(t testing.TB) (topics, groups []string) {
	t.Helper()
	client := b.Client(t)
	metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(t.Context(), client)
	must(t, err)
	for _, topic := range metadata.Topics {
		topics = append(topics, *topic.Topic)
	}
	listed, err := kmsg.NewPtrListGroupsRequest().RequestWith(t.Context(), client)
	must(t, err)
	for _, group := range listed.Groups {
		groups = append(groups, group.Group)
	}
	return topics, groups
}
