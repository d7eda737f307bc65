//go:build heavy && unix

package cmd_test

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/unreplay/unreplay/internal/kafka/kafkatest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// consumerVariable makes the test binary a consumer. It holds the broker, the table and the steps, a line each.
const consumerVariable = "UNREPLAY_TEST_CONSUMER"

func init() {
	if orders := os.Getenv(consumerVariable); orders != "" {
		lines := strings.Split(orders, "\n")
		if err := consume(lines[0], lines[1], lines[2:]); err != nil {
			log.Fatal(err)
		}
		fmt.Println("done")
		time.Sleep(time.Minute) // It waits to be killed.
		os.Exit(1)
	}
}

// consume takes steps: a number of records to poll, write to append them to the table, or commit.
func consume(broker, table string, steps []string) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	// A member with a fixed id takes over from its killed self at once.
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics("killed"), kgo.ConsumerGroup("sink"), kgo.InstanceID("one"),
		kgo.DisableAutoCommit(), kgo.DisableClientMetrics())
	var records []*kgo.Record
	for _, step := range steps {
		switch count, _ := strconv.Atoi(step); {
		case err != nil:
		case step == "write":
			err = appendTo(table, sinkLines(records...))
		case step == "commit":
			err = client.CommitRecords(ctx, records...)
		default:
			records, err = poll(ctx, client, count)
		}
	}
	return err
}

func poll(ctx context.Context, client *kgo.Client, count int) (records []*kgo.Record, err error) {
	for len(records) < count && err == nil {
		fetches := client.PollRecords(ctx, count-len(records))
		records, err = append(records, fetches.Records()...), fetches.Err()
	}
	return records, err
}

func appendTo(path, text string) error {
	before, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(before, text...), 0o600)
}

// consumeAndDie kills a consumer as soon as it has taken its steps.
func consumeAndDie(t *testing.T, broker kafkatest.Broker, table, steps string) {
	t.Helper()
	consumer := exec.Command(os.Args[0])
	orders := append([]string{broker.Address, table}, strings.Fields(steps)...)
	consumer.Env = append(os.Environ(), consumerVariable+"="+strings.Join(orders, "\n"))
	consumer.Stderr = os.Stderr
	output, err := consumer.StdoutPipe()
	check(t, err)
	check(t, consumer.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	_ = consumer.Process.Kill() // It has ended already if it failed.
	_ = consumer.Wait()
	check(t, err)
}

func TestHeavyApacheKafka(t *testing.T) {
	broker := kafkatest.StartApache(t)
	runTopicCases(t, broker)
	t.Run("a killed consumer", func(t *testing.T) { testKilledConsumer(t, broker) })
	t.Run("a login", func(t *testing.T) {
		stored := written(broker.NewTopic(t, "guarded", 1), 0, 5, produced)
		url, flags := "kafka://"+broker.LoginAddress+"/guarded", []string{"--kafka-sasl", "plain", "--kafka-user", kafkatest.User}
		askTopic(t, url, stored).Want(3, "--kafka-user")
		t.Setenv("KAFKA_PASSWORD", "wrong")
		askTopic(t, url, stored, flags...).Want(3, "the login failed")
		t.Setenv("KAFKA_PASSWORD", kafkatest.Password)
		wantHoles(t, askTopic(t, url, slices.Delete(stored, 2, 3), flags...).Without(kafkatest.Password), "1 0:2-2 09-07=1 missing_rows")
	})
}

// testKilledConsumer leaves a table with as many rows as its topic has records, and then follows the advice.
func testKilledConsumer(t *testing.T, broker kafkatest.Broker) {
	topic := broker.NewTopic(t, "killed", 1)
	written(topic, 0, 300, produced)
	table, list := clitest.Write(t, "sink.csv", sinkHeader), filepath.Join(t.TempDir(), "list.csv")
	run := func() clitest.Result {
		return clitest.Run(t, "audit", table, "--key", "partition,offset", "--sequence-column", "offset", "--sequence-by", "partition",
			"--against", topic.URL, "--missing-file", list, "--format", "json", "--quiet")
	}
	consumeAndDie(t, broker, table, "40 write commit 60 write")
	wantHoles(t, run().Want(0), "0 unconsumed_rows")
	consumeAndDie(t, broker, table, "60 write commit 60 commit")
	consumeAndDie(t, broker, table, "140 write commit")
	result := run().Want(1)
	wantHoles(t, result, "60 0:100-159 09-07=60 copies missing_rows")
	if totals := result.Table().Totals; totals.Rows != 300 || totals.Copies != 60 {
		t.Errorf("the table has %+v, want 300 rows with 60 copies", totals)
	}

	lines := readLines(t, list)[1:]
	first, err := strconv.ParseInt(strings.Split(lines[0], ",")[1], 10, 64)
	check(t, err)
	oneOff := broker.Client(t, kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{topic.Name: {0: kgo.NewOffset().At(first)}}))
	replayed, err := poll(t.Context(), oneOff, len(lines))
	check(t, err)
	check(t, appendTo(table, sinkLines(replayed...)))
	wantHoles(t, run().Want(1, `"copies": 60`), "0 copies")
	if _, groups := broker.Names(t); !slices.Equal(groups, []string{"sink"}) {
		t.Errorf("the groups are %q, want only the consumer's", groups)
	}
}
