package kafka

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/kafka/kafkatest"
	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, url string, security Security) (*Topic, error) {
	t.Helper()
	address, err := ParseAddress(url)
	check(t, err)
	topic, err := Open(t.Context(), address, security)
	if err == nil {
		t.Cleanup(topic.Close)
	}
	return topic, err
}

func wantError(t *testing.T, err error, kind fault.Kind, text string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v, want an error of kind %d with %q and no password", err, kind, text)
	}
}

func TestAddress(t *testing.T) {
	for text, want := range map[string]string{
		"kafka://broker/events":                  "kafka://broker/events ",
		"KAFKA://a:9092,[::1]:9093/my.topic-1":   "kafka://a:9092,[::1]:9093/my.topic-1 ",
		"kafka://me:hun/ter+2@x%25@a:9092/topic": "kafka://me@a:9092/topic hun/ter+2@x%",
	} {
		address, err := ParseAddress(text)
		if got := fmt.Sprint(address, " ", address.password); err != nil || got != want {
			t.Errorf("%s is %q (%v), want %q", text, got, err, want)
		}
	}
	for _, text := range []string{"kafka://", "kafka://a:9092", "kafka://me:hunter2/events", "kafka://a/t?password=hunter2", "kafka:///t",
		"kafka://me:hunter2%@a/t"} {
		_, err := ParseAddress(text)
		wantError(t, err, fault.Input, "a topic is written")
	}
	_, err := ParseAddress(Address{Brokers: []string{AnyBroker}, Topic: AnyTopic}.String())
	wantError(t, err, fault.Input, "in place of")
}

func TestLogin(t *testing.T) {
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		t.Run(mechanism, func(t *testing.T) {
			broker := kafkatest.StartFake(t, kfake.SeedTopics(1, "t"), kfake.EnableSASL(), kfake.Superuser(mechanism, "me", "hunter2"))
			bare := "kafka://" + broker.Address + "/t"
			_, err := open(t, "kafka://me:hunter2@"+broker.Address+"/t", Security{Mechanism: mechanism})
			check(t, err)
			_, err = open(t, "kafka://me:hunter22@"+broker.Address+"/t", Security{Mechanism: mechanism})
			wantError(t, err, fault.Unfinished, "the login failed")
			_, err = open(t, bare, Security{})
			wantError(t, err, fault.Unfinished, "--kafka-user")
			_, err = open(t, bare, Security{User: "me", Mechanism: mechanism})
			wantError(t, err, fault.Input, "KAFKA_PASSWORD")

			t.Setenv("KAFKA_USERNAME", "me")
			t.Setenv("KAFKA_PASSWORD", "hunter2")
			_, err = open(t, bare, Security{})
			wantError(t, err, fault.Input, "would show its password")
			t.Setenv("KAFKA_SASL_MECHANISM", mechanism)
			_, err = open(t, bare, Security{})
			check(t, err)
		})
	}
}

// selfSigned writes a certificate for loopback, which is its own authority, and its key.
func selfSigned(t *testing.T) (certFile, keyFile string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	check(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	check(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	check(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	check(t, os.WriteFile(certFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), 0o600))
	check(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	return certFile, keyFile
}

func TestTLS(t *testing.T) {
	cert, key := selfSigned(t)
	files := Security{CAFile: cert, CertFile: cert, KeyFile: key}
	config, err := files.tlsConfig()
	check(t, err)
	config.ClientCAs, config.ClientAuth = config.RootCAs, tls.RequireAndVerifyClientCert
	broker := kafkatest.StartFake(t, kfake.SeedTopics(2, "t"), kfake.TLS(config),
		kfake.EnableSASL(), kfake.Superuser("PLAIN", "me", "hunter2"))
	url := "kafka://me:hunter2@" + broker.Address + "/t"

	topic, err := open(t, url, files)
	check(t, err)
	if bounds, err := topic.Bounds(t.Context()); err != nil || len(bounds) != 2 {
		t.Errorf("got %v (%v), want two partitions", bounds, err)
	}
	_, err = open(t, url, Security{TLS: true})
	wantError(t, err, fault.Unfinished, "--kafka-ca")
	_, err = open(t, url, Security{CAFile: cert})
	wantError(t, err, fault.Unfinished, "--kafka-cert")
	_, err = open(t, "kafka://"+broker.Address+"/t", Security{})
	wantError(t, err, fault.Unfinished, "--kafka-tls")
	_, err = open(t, url, Security{CAFile: key})
	wantError(t, err, fault.Input, "no PEM certificate")

	t.Setenv("KAFKA_CA_FILE", cert)
	t.Setenv("KAFKA_CERT_FILE", cert)
	t.Setenv("KAFKA_KEY_FILE", key)
	_, err = open(t, url, Security{})
	check(t, err)
}

func shortenPatience(t *testing.T) {
	usual := patience
	patience = 400 * time.Millisecond
	t.Cleanup(func() { patience = usual })
}

func TestNoAnswerIsAnError(t *testing.T) {
	_, err := open(t, fmt.Sprintf("kafka://127.0.0.1:%d/t", testenv.FreePort(t)), Security{})
	wantError(t, err, fault.Unfinished, "that the broker is up")

	broker := kafkatest.StartFake(t)
	written := broker.NewTopic(t, "t", 1)
	written.Write(kafkatest.Records(0, 5, time.Now())...)
	topic, err := open(t, written.URL, Security{})
	check(t, err)
	shortenPatience(t)
	// A broker under a quota answers with no records, which must not pass for offsets that hold none.
	broker.Fake.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		broker.Fake.KeepControl()
		response := request.ResponseKind().(*kmsg.FetchResponse)
		response.Topics = []kmsg.FetchResponseTopic{{Partitions: make([]kmsg.FetchResponseTopicPartition, 1)}}
		return response, nil, true
	})
	wantError(t, topic.Read(t.Context(), 0, 1, 3, func(Record) {}), fault.Unfinished, "cannot read")

	silent, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { _ = silent.Close() }()
	_, err = open(t, "kafka://"+silent.Addr().String()+"/t", Security{})
	wantError(t, err, fault.Unfinished, "no answer came in time")
	if errors.Is(err, context.DeadlineExceeded) {
		t.Error("the error would be taken for that of --timeout")
	}
}

func TestReadFetchesLittleAndFollowsItsLeader(t *testing.T) {
	broker := kafkatest.StartFake(t)
	written := broker.NewTopic(t, "t", 1)
	for range 100 {
		written.Write(kafkatest.Records(0, 200, time.Now())...)
	}
	topic, err := open(t, written.URL, Security{})
	check(t, err)
	var fetches, others atomic.Int64
	broker.Fake.Control(func(request kmsg.Request) (kmsg.Response, error, bool) {
		switch kmsg.Key(request.Key()) {
		case kmsg.Fetch:
			fetches.Add(1)
		case kmsg.ApiVersions, kmsg.Metadata:
		default:
			others.Add(1)
		}
		return nil, nil, false
	})
	read := func(from, to int64) {
		t.Helper()
		next := from
		check(t, topic.Read(t.Context(), 0, from, to, func(r Record) {
			if r.Offset == next {
				next++
			}
		}))
		if next != to+1 {
			t.Errorf("reading %d to %d ended at %d", from, to, next-1)
		}
	}
	read(100, 159)
	read(170, 170)
	read(19000, 19001)
	if kept := len(topic.fetched.records); fetches.Load() != 2 || kept > 1000 || others.Load() != 0 {
		t.Errorf("%d fetches, the last of %d records, and %d other requests; want 2, few and none", fetches.Load(), kept, others.Load())
	}
	check(t, broker.Fake.MoveTopicPartition("t", 0, (topic.leaders[0]+1)%3))
	read(0, 19999)

	broker.Fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.TopicAuthorizationFailed})
	wantError(t, topic.Read(t.Context(), 0, 0, 0, func(Record) {}), fault.Unfinished, "Describe and Read")
}
