package pipeline

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/unreplay/unreplay/internal/google"
)

const (
	day = 24 * time.Hour
	// longestRetention is the most that Pub/Sub allows, and defaultExpiry how long it keeps an idle subscription.
	longestRetention, defaultExpiry = 31 * day, 31 * day
	deletedTopic                    = "_deleted-topic_"
)

// Delivery is how a subscription's messages leave it. Only pull can feed Dataflow.
type Delivery string

const (
	deliveryPull         Delivery = "pull"
	deliveryPush         Delivery = "push"
	deliveryBigQuery     Delivery = "bigquery"
	deliveryBigtable     Delivery = "bigtable"
	deliveryCloudStorage Delivery = "cloud_storage"
)

// Subscription is the settings that bear on loss and copies. A push address is left out, as it may hold a token.
type Subscription struct {
	Name     string   `json:"name"`
	Topic    string   `json:"topic"`
	Delivery Delivery `json:"delivery"`
	// Table is where a BigQuery subscription writes.
	Table string `json:"table,omitempty"`
	// State is empty if Pub/Sub reports none. An export's own state, if it is bad, comes first.
	State    string `json:"state,omitempty"`
	Detached bool   `json:"detached"`
	// Retention is the longer of the subscription's own and TopicRetention.
	Retention      Seconds `json:"retention_seconds"`
	TopicRetention Seconds `json:"topic_retention_seconds,omitempty"`
	// Expiry is how long it may be idle before it is deleted, or nil for ever.
	Expiry              *Seconds `json:"expiry_seconds"`
	RetainAcked         bool     `json:"retain_acked_messages"`
	ExactlyOnceDelivery bool     `json:"exactly_once_delivery"`
	DeadLetterTopic     string   `json:"dead_letter_topic,omitempty"`
	RetryBackoff        bool     `json:"retry_backoff"`
}

func subscriptionOf(name string, s *google.Subscription) *Subscription {
	sub := &Subscription{
		Name: name, Topic: s.GetTopic(), Delivery: deliveryPull, Detached: s.GetDetached(),
		Retention: secondsOf(google.Retention(s)), TopicRetention: secondsOf(s.GetTopicMessageRetentionDuration().AsDuration()),
		RetainAcked: s.GetRetainAckedMessages(), ExactlyOnceDelivery: s.GetEnableExactlyOnceDelivery(),
		DeadLetterTopic: s.GetDeadLetterPolicy().GetDeadLetterTopic(), RetryBackoff: s.GetRetryPolicy() != nil,
	}
	if policy := s.GetExpirationPolicy(); policy == nil {
		sub.Expiry = new(secondsOf(defaultExpiry))
	} else if ttl := policy.GetTtl().AsDuration(); ttl > 0 {
		sub.Expiry = new(secondsOf(ttl))
	}
	var export string
	switch {
	case s.GetBigqueryConfig().GetTable() != "":
		sub.Delivery = deliveryBigQuery
		sub.Table = s.GetBigqueryConfig().GetTable()
		export = stateOf(s.GetBigqueryConfig().GetState())
	case s.GetCloudStorageConfig().GetBucket() != "":
		sub.Delivery = deliveryCloudStorage
		export = stateOf(s.GetCloudStorageConfig().GetState())
	case s.GetBigtableConfig().GetTable() != "":
		sub.Delivery = deliveryBigtable
		export = stateOf(s.GetBigtableConfig().GetState())
	case s.GetPushConfig().GetPushEndpoint() != "":
		sub.Delivery = deliveryPush
	}
	sub.State = cmp.Or(stateOf(s.GetState()), export)
	if isBadState(export) {
		sub.State = export
	}
	return sub
}

func stateOf(state fmt.Stringer) string {
	return strings.TrimPrefix(state.String(), "STATE_UNSPECIFIED")
}

func isBadState(state string) bool { return state != "" && state != "ACTIVE" }

// feedsNoJob reports whether the subscription is known to deliver by itself. It may be called on nil.
func (s *Subscription) feedsNoJob() bool { return s != nil && s.Delivery != deliveryPull }
