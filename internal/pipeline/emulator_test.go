package pipeline_test

import (
	"path"
	"strings"
	"sync"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"cloud.google.com/go/pubsub/v2/pstest"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
)

// calls records what a pstest server is asked, and lets it answer.
type calls struct {
	sync.Mutex
	names []string
}

type recorder struct {
	*calls
	method string
}

func (r recorder) React(any) (handled bool, reply any, err error) {
	r.Lock()
	defer r.Unlock()
	r.names = append(r.names, r.method)
	return false, nil, nil
}

func (c *calls) take() string {
	c.Lock()
	defer c.Unlock()
	names := strings.Join(c.names, " ")
	c.names = nil
	return names
}

func emulator(t *testing.T, options ...pstest.ServerReactorOption) *pstest.Server {
	server := pstest.NewServer(options...)
	t.Cleanup(func() { _ = server.Close() })
	t.Setenv("PUBSUB_EMULATOR_HOST", server.Addr)
	return server
}

func TestOnlyReadsTheEmulator(t *testing.T) {
	const topic = "projects/p/topics/from-the-emulator"
	var asked calls
	var options []pstest.ServerReactorOption
	for _, service := range [][]grpc.MethodDesc{pubsubpb.Subscriber_ServiceDesc.Methods, pubsubpb.Publisher_ServiceDesc.Methods} {
		for _, method := range service {
			options = append(options, pstest.ServerReactorOption{FuncName: method.MethodName, Reactor: recorder{&asked, method.MethodName}})
		}
	}
	server := emulator(t, options...)
	if _, err := server.GServer.CreateTopic(t.Context(), &pubsubpb.Topic{Name: topic}); err != nil {
		t.Fatal(err)
	}
	if _, err := server.GServer.CreateSubscription(t.Context(),
		&pubsubpb.Subscription{Name: subscriptionPath, Topic: topic, AckDeadlineSeconds: 10, EnableExactlyOnceDelivery: true}); err != nil {
		t.Fatal(err)
	}
	id := server.Publish(topic, []byte("event"), nil)
	asked.take()

	got := runJSON(t, project(t), bothNames...)
	equal(t, "topic", path.Base(got.Subscription.Topic), "from-the-emulator")
	equal(t, "findings", got.codes(), "exactly_once_delivery")
	equal(t, "calls", asked.take(), "GetSubscription")
	// A streaming pull passes no reactor, but would have counted as a delivery.
	equal(t, "deliveries", server.Message(id).Deliveries, 0)
	equal(t, "acks", server.Message(id).Acks, 0)
	pulled, err := server.GServer.Pull(t.Context(), &pubsubpb.PullRequest{Subscription: subscriptionPath, MaxMessages: 1})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "messages still waiting", len(pulled.GetReceivedMessages()), 1)

	wrong := run(t, project(t), "--subscription", "sbu")
	equal(t, "exit code for a wrong name", wrong.code, 2)
	says(t, wrong.stderr, "no subscription sbu")
}

func TestEmulatorDenies(t *testing.T) {
	emulator(t, pstest.WithErrorInjection("GetSubscription", codes.PermissionDenied, "User not authorized"))
	got := runJSON(t, project(t), bothNames...)
	equal(t, "exit code", got.code, 3)
	equal(t, "jobs read", len(got.Jobs), 1)
	says(t, got.stderr, "roles/pubsub.viewer", "User not authorized")
}
