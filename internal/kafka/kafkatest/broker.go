// Package kafkatest starts brokers on loopback for tests, and writes to their topics.
package kafkatest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

// The one login of Apache Kafka's second listener.
const (
	User     = "auditor"
	Password = "s3cret-of-kafka"
)

// Broker is a running cluster. It is stopped when the test that started it ends.
type Broker struct {
	Address string
	// LoginAddress takes SASL PLAIN, on Apache Kafka.
	LoginAddress string
	// Fake is nil for Apache Kafka.
	Fake *kfake.Cluster
}

// StartFake starts franz-go's stand-in, with three nodes. Like Apache Kafka, it creates a topic if a client lets it.
func StartFake(t testing.TB, options ...kfake.Opt) Broker {
	t.Helper()
	cluster, err := kfake.NewCluster(append(options, kfake.AllowAutoTopicCreation())...)
	must(t, err)
	t.Cleanup(cluster.Close)
	return Broker{Address: cluster.ListenAddrs()[0], Fake: cluster}
}

const settings = `process.roles=broker,controller
node.id=1
controller.quorum.voters=1@%[3]s
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://%[1]s,SASL_PLAINTEXT://%[2]s,CONTROLLER://%[3]s
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_%[5]s="%[6]s";
log.dirs=%[4]s
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
group.initial.rebalance.delay.ms=0
log.retention.ms=-1
log.cleaner.backoff.ms=100
log.cleaner.dedupe.buffer.size=2000000
`

// StartApache starts one node of Apache Kafka, from the jars in the folder that UNREPLAY_KAFKA names.
func StartApache(t testing.TB) Broker {
	t.Helper()
	jars := os.Getenv("UNREPLAY_KAFKA")
	if jars == "" {
		testenv.Skip(t, "this test needs Apache Kafka: run .ci/kafka FOLDER, and set UNREPLAY_KAFKA to that folder")
	}
	java := func(class string, args ...string) *exec.Cmd {
		options := []string{"-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", filepath.Join(jars, "*"), class}
		return exec.Command(testenv.Program(t, "java"), append(options, args...)...)
	}
	freeAddress := func() string { return fmt.Sprint("127.0.0.1:", testenv.FreePort(t)) }
	broker, folder := Broker{Address: freeAddress(), LoginAddress: freeAddress()}, t.TempDir()
	properties := filepath.Join(folder, "server.properties")
	text := fmt.Appendf(nil, settings, broker.Address, broker.LoginAddress, freeAddress(), filepath.Join(folder, "data"), User, Password)
	must(t, os.WriteFile(properties, text, 0o600))
	format := java("kafka.tools.StorageTool", "format", "--cluster-id", "dW5yZXBsYXktdGVzdHMtMQ", "--config", properties)
	if output, err := format.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	server := java("kafka.Kafka", properties)
	server.Stderr = os.Stderr
	must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill() // It may have ended already.
		_ = server.Wait()
	})
	client := broker.Client(t)
	Await(t, "the broker to start", func(ctx context.Context) bool { return client.Ping(ctx) == nil })
	return broker
}

// Await ends the test unless a condition comes true within two minutes.
func Await(t testing.TB, what string, isTrue func(context.Context) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for !isTrue(ctx) {
		if ctx.Err() != nil {
			t.Fatal("gave up waiting for " + what)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
