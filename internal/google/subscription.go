package google

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"time"

	pubsub "cloud.google.com/go/pubsub/v2/apiv1"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/googleapis/gax-go/v2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fault"
)

// Subscription is a subscription's settings as they are today.
type Subscription = pubsubpb.Subscription

// Subscription reads the pipeline's subscription. It never pulls, acks or seeks. A wrong name is an error of kind fault.Input.
func (a Access) Subscription(ctx context.Context, p Pipeline) (*Subscription, error) {
	client, err := a.subscriptionClient(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = client.Close() }() // Nothing was written.
	subscription, err := Call(ctx, pubSub.Name, func(ctx context.Context) (*Subscription, error) {
		noRetries := gax.WithRetry(func() gax.Retryer { return nil })
		subscription, err := client.GetSubscription(ctx, &pubsubpb.GetSubscriptionRequest{Subscription: p.SubscriptionPath()}, noRetries)
		return subscription, asHTTP(err)
	})
	if HasStatus(err, http.StatusNotFound) {
		return nil, fault.Inputf("project %s has no subscription %s; check --subscription and --project", p.SubscriptionProject, p.Subscription)
	} else if err != nil {
		return nil, pubSub.Explain(p.SubscriptionProject, err)
	}
	return subscription, nil
}

// Retention is how long a message can wait unacknowledged. The topic's retention counts where it is the longer.
func Retention(s *Subscription) time.Duration {
	own := cmp.Or(s.GetMessageRetentionDuration().AsDuration(), convention.UsualRetention)
	return max(own, s.GetTopicMessageRetentionDuration().AsDuration())
}

// subscriptionClient speaks REST, so that the endpoint applies, except to an emulator, which speaks only gRPC.
func (a Access) subscriptionClient(ctx context.Context) (*pubsub.SubscriptionAdminClient, error) {
	if host := os.Getenv("PUBSUB_EMULATOR_HOST"); host != "" {
		return pubsub.NewSubscriptionAdminClient(ctx, option.WithEndpoint(host), option.WithoutAuthentication(),
			option.WithGRPCDialOption(grpc.WithTransportCredentials(insecure.NewCredentials())))
	}
	options, err := a.Options("")
	if err != nil {
		return nil, err
	}
	return pubsub.NewSubscriptionAdminRESTClient(ctx, options...)
}

// asHTTP gives a gRPC refusal the form that the REST clients use.
func asHTTP(err error) error {
	statuses := map[codes.Code]int{
		codes.NotFound: http.StatusNotFound, codes.PermissionDenied: http.StatusForbidden, codes.InvalidArgument: http.StatusBadRequest,
	}
	code := statuses[status.Code(err)]
	if code == 0 || HasStatus(err, code) {
		return err
	}
	return &googleapi.Error{Code: code, Message: status.Convert(err).Message()}
}
