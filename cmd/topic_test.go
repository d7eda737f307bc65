//go:build unix

package cmd_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/kafka/kafkatest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

const sinkHeader = "topic,partition,offset,event_timestamp\n"

var produced = time.Date(2026, 9, 7, 10, 0, 0, 0, time.UTC)

func sinkLines(records ...*kgo.Record) string {
	var text strings.Builder
	for _, r := range records {
		fmt.Fprintf(&text, "%s,%d,%d,%s\n", r.Topic, r.Partition, r.Offset, r.Timestamp.UTC().Format(time.RFC3339))
	}
	return text.String()
}

// askTopic checks a table of some records against a topic.
func askTopic(t *testing.T, url string, stored []*kgo.Record, flags ...string) clitest.Result {
	t.Helper()
	path := clitest.Write(t, "sink.csv", sinkHeader+sinkLines(stored...))
	if !slices.Contains(flags, "--sequence-by") {
		flags = append(flags, "--sequence-by", "partition")
	}
	return clitest.Run(t, append([]string{"audit", "missing", path, "--sequence-column", "offset", "--against", url,
		"--now", "2026-09-10T12:00:00Z", "--format", "json", "--quiet"}, flags...)...)
}

func written(topic kafkatest.Topic, partition int32, count int, stamp time.Time) []*kgo.Record {
	records := kafkatest.Records(partition, count, stamp)
	topic.Write(records...)
	return records
}

func wantOffsets(t *testing.T, result clitest.Result, want audit.TopicOffsets, summary string) {
	t.Helper()
	wantHoles(t, result, summary)
	if got := *result.Table().Missing.Topic; got != want {
		t.Errorf("the topic says %+v, want %+v", got, want)
	}
}

// topicCases hold on the stand-in and on Apache Kafka alike.
var topicCases = map[string]func(*testing.T, kafkatest.Broker){
	"lost, expired and not consumed": func(t *testing.T, broker kafkatest.Broker) {
		topic := broker.NewTopic(t, "plain", 3)
		a, b, c := written(topic, 0, 50, produced), written(topic, 1, 50, produced), written(topic, 2, 200, produced)
		wantOffsets(t, askTopic(t, topic.URL, slices.Concat(a, b, c, c)).Want(0), audit.TopicOffsets{}, "0")

		topic.Expire(0, 15)
		topic.Expire(1, 45)
		list := filepath.Join(t.TempDir(), "list.csv")
		stored := slices.Concat(a[:10], a[20:], b[:43], c[:100], c[160:])
		result := askTopic(t, topic.URL, stored, "--missing-file", list).
			Want(1, "still in the topic (65): 100 to 159 in partition 2", "Past retention (7)", "partition 1 from offset 45", "write copies",
				"Skip each record whose key the table has")
		wantOffsets(t, result, audit.TopicOffsets{InTopic: 65, PastRetention: 7, NotConsumed: 5},
			"72 0:10-14 0:15-19 1:43-44 2:100-159 09-07=72 missing_rows unconsumed_rows")
		lines := readLines(t, list)
		if len(lines) != 73 || lines[0] != "partition,offset,state" || !slices.Contains(lines, "0,14,past_retention") ||
			!slices.Contains(lines, "0,15,in_topic") {
			t.Errorf("the list is %q", lines)
		}
	},
	"transactions and tombstones": func(t *testing.T, broker kafkatest.Broker) {
		topic := broker.NewTopic(t, "transactions", 1)
		batch := func(commit bool) []*kgo.Record {
			records := kafkatest.Records(0, 10, produced)
			topic.Begin(records...)(commit)
			return records
		}
		a, _, b := batch(true), batch(false), batch(true)
		topic.Write(&kgo.Record{Key: []byte("gone"), Timestamp: produced})
		c, _ := batch(true), batch(false)
		wantOffsets(t, askTopic(t, topic.URL, slices.Concat(a, b, c)).Want(0, "1 tombstone"), audit.TopicOffsets{NoLoss: 26}, "0")
		wantOffsets(t, askTopic(t, topic.URL, slices.Concat(a[:8], b[3:], c)).Want(1), audit.TopicOffsets{InTopic: 5, NoLoss: 26},
			"5 0:8-9 0:22-24 09-07=5 missing_rows")

		open := kafkatest.Records(0, 4, produced)
		topic.Begin(open...)
		wantOffsets(t, askTopic(t, topic.URL, slices.Concat(a, b, c, open[2:3])).Want(0), audit.TopicOffsets{NotConsumed: 3, NoLoss: 26}, "0")

		// A marker that is past retention cannot be told from a record, so it is no error.
		topic.Expire(0, 22)
		wantHoles(t, askTopic(t, topic.URL, slices.Concat(a, b, c)).Want(0, "12 offsets past retention"), "0 expired_gaps")
	},
	"a loss that expires is not resolved": func(t *testing.T, broker kafkatest.Broker) {
		topic := broker.NewTopic(t, "expiring", 1)
		records := kafkatest.Records(0, 10, produced)
		topic.Begin(records...)(true)
		table := clitest.Write(t, "sink.csv", sinkHeader+sinkLines(slices.Concat(records[:3], records[6:])...))
		source := []string{table, "--sequence-column", "offset", "--against", topic.URL, "--ledger", filepath.Join(t.TempDir(), "ledger.json")}
		wantNews(t, findHoles(t, source), 1, "missing_rows 3 new")
		findHoles(t, source, "--where", "topic = 'expiring'").Want(1, "in rows that --where leaves out")
		topic.Expire(0, 8)
		wantNews(t, findHoles(t, source), 1, "missing_rows 3 open, expired_gaps 3 new")
	},
	"a topic with nothing left": func(t *testing.T, broker kafkatest.Broker) {
		topic := broker.NewTopic(t, "emptied", 1)
		records := kafkatest.Records(0, 10, produced)
		topic.Begin(records...)(true)
		topic.Expire(0, 11)
		wantHoles(t, askTopic(t, topic.URL, records), "0 expired_gaps")
		wantHoles(t, askTopic(t, topic.URL, records[:5]), "6 0:5-10 09-07=6 missing_rows")
	},
	"compaction": func(t *testing.T, broker kafkatest.Broker) {
		topic := broker.NewTopic(t, "compacted", 1, "cleanup.policy", "compact", "retention.ms", "-1",
			"segment.ms", "1", "min.cleanable.dirty.ratio", "0")
		first := &kgo.Record{Key: []byte("first"), Value: []byte("kept"), Timestamp: produced}
		topic.Write(first)
		written(topic, 0, 20, produced)
		stored := append(written(topic, 0, 20, produced.Add(time.Minute)), first)
		last := &kgo.Record{Key: []byte("last"), Value: []byte("rolls the segment"), Timestamp: produced.Add(time.Hour)}
		topic.Write(last)
		if broker.Fake != nil {
			broker.Fake.Compact()
		}
		kafkatest.Await(t, "compaction", func(context.Context) bool { return askTopic(t, topic.URL, append(stored, last)).Code != 1 })
		wantOffsets(t, askTopic(t, topic.URL, append(stored[1:], last)).Want(1), audit.TopicOffsets{InTopic: 1, NoLoss: 20},
			"1 0:21-21 09-07=1 missing_rows")
	},
	"heads, ranges and the grace": func(t *testing.T, broker kafkatest.Broker) {
		topic := broker.NewTopic(t, "heads", 3)
		written(topic, 0, 5, produced.AddDate(0, 0, -2))
		a := written(topic, 0, 10, produced)
		written(topic, 1, 7, produced.AddDate(0, 0, 1))
		fresh := time.Date(2026, 9, 10, 11, 55, 0, 0, time.UTC)
		written(topic, 1, 2, fresh)
		b := written(topic, 2, 10, fresh)
		stored := slices.Concat(a[2:], b[:3], b[5:9])
		wantOffsets(t, askTopic(t, topic.URL, stored).Want(1, "no row at all of partition 1", "7 records come before"),
			audit.TopicOffsets{InTopic: 14, NotConsumed: 5}, "14 0:0-6 1:0-6 09-05=5 09-07=2 09-08=7 missing_rows")
		wantHoles(t, askTopic(t, topic.URL, stored, "--from", "2026-09-06", "--to", "2026-09-07"), "2 0:5-6 09-07=2 missing_rows")
		wantHoles(t, askTopic(t, topic.URL, stored, "--from", "2026-09-09"), "0")
		wantHoles(t, askTopic(t, topic.URL, stored, "--from", "2026-09-09", "--grace", "0s"),
			"4 1:7-8 2:3-4 09-10=4 missing_rows unconsumed_rows")
		wantHoles(t, askTopic(t, topic.URL, nil), "0 unconsumed_rows no_rows")
	},
	"several topics, and the wrong one": func(t *testing.T, broker kafkatest.Broker) {
		orders, clicks := broker.NewTopic(t, "orders", 2), broker.NewTopic(t, "clicks", 1)
		a, b := written(orders, 0, 30, produced), written(clicks, 0, 30, produced)
		both := slices.Concat(a[:10], a[12:], b[:5], b[9:])
		askTopic(t, orders.URL, both).Want(2, "--sequence-by topic,partition")
		wantHoles(t, askTopic(t, orders.URL, both, "--sequence-by", "partition,topic").Want(1, "not those of clicks"),
			"2 0/orders:10-11 09-07=2 missing_rows")
		askTopic(t, orders.URL, b).Want(2, "they are from clicks")
		askTopic(t, orders.URL, b, "--sequence-by", "topic,partition").Want(2, "they are from clicks")
		askTopic(t, orders.URL, append(a, &kgo.Record{Topic: "orders", Offset: 30})).Want(2, "deleted and made again")
		askTopic(t, orders.URL, append(a, &kgo.Record{Topic: "orders", Partition: 2})).Want(2, "partition 2")
		askTopic(t, orders.URL+"2", a).Want(2, "no such topic")
	},
}

func runTopicCases(t *testing.T, broker kafkatest.Broker) {
	for name, test := range topicCases {
		t.Run(name, func(t *testing.T) { test(t, broker) })
	}
	if topics, groups := broker.Names(t); slices.Contains(topics, "orders2") || len(groups) > 0 {
		t.Errorf("the checks left the topics %q and the groups %q", topics, groups)
	}
}

func TestTopicOnTheStandIn(t *testing.T) { runTopicCases(t, kafkatest.StartFake(t)) }

func TestTopicKeepsItsPassword(t *testing.T) {
	broker := kafkatest.StartFake(t, kfake.SeedTopics(1, "t"), kfake.EnableSASL(), kfake.Superuser("SCRAM-SHA-512", "me", "hunter2"))
	ledger, list := filepath.Join(t.TempDir(), "ledger.json"), filepath.Join(t.TempDir(), "list.csv")
	askTopic(t, "kafka://me:hunter22@"+broker.Address+"/t", nil, "--kafka-sasl", "scram-sha-512", "--missing-file", list).
		Want(3, "the login failed").Without("hunter2", "missing_rows")
	if _, err := os.Stat(list); err == nil {
		t.Error("a check that failed left a list")
	}
	askTopic(t, "kafka://me:hunter2@"+broker.Address+"/t", nil, "--kafka-sasl", "scram-sha-512", "--ledger", ledger).
		Want(0, "--against kafka://me@"+broker.Address+"/t", "--kafka-sasl scram-sha-512").Without("hunter2")
	if strings.Contains(strings.Join(readLines(t, ledger), ""), "hunter2") {
		t.Error("the ledger has the password")
	}
	askTopic(t, "kafka://me:hunter2@"+broker.Address, nil).Want(2, "a topic is written").Without("hunter2")
}
