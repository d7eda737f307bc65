package pipeline

import (
	"fmt"
	"path"
	"time"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// checkFlow reports a subscription that cannot receive or deliver.
func (a *auditor) checkFlow() {
	const code = "subscription_broken"
	switch s := a.Subscription; {
	case a.SubscriptionGone:
		a.addError(code, fmt.Sprintf("The job names the subscription %s, which does not exist.", a.Names.SubscriptionPath()),
			"Create it again on its topic. It gets nothing that was published meanwhile, unless the topic retains messages and you seek back.")
	case s == nil:
	case s.Detached:
		a.addError(code, "The subscription is detached from its topic, so it receives nothing and its backlog is gone.",
			"It cannot be attached again. Create a new subscription, and move the reader to it.")
	case s.Topic == deletedTopic:
		a.addError(code, "The subscription's topic was deleted, so it receives nothing.",
			"A new topic of the same name does not feed it. Let its backlog drain, and create a subscription on the new topic.")
	case isBadState(s.State):
		a.addError(code, fmt.Sprintf("The subscription's state is %s, so its messages wait and are lost when they pass the retention.", s.State),
			"Mend the destination, its schema, or the service account's access to it. Delivery then resumes by itself.")
	}
}

// checkRetention wants room for twice the longest stall, and for a day in any case.
func (a *auditor) checkRetention() {
	s, stall := a.Subscription, lengthOf(a.past.LongestStall)
	if s == nil {
		a.skip(checkRetention, "the subscription was not read")
		return
	}
	if !a.past.showsStalls {
		a.skip(checkRetention, "there are no readings of the backlog's age or the workers to show a stall; give --history or --prometheus")
	}
	retention := s.Retention.duration()
	advice, args := a.lengthenRetention(stall)
	seen := ""
	if stall > 0 {
		seen = fmt.Sprintf("The stall from %s lasted %s", clock(a.past.LongestStall.From), words.Duration(stall))
	}
	switch {
	case convention.Outlasts(stall, retention):
		a.addError("retention_exceeded",
			fmt.Sprintf("%s, and today's retention is %s. If it was the same then, messages were lost.", seen, words.Period(retention)),
			"Compare the stall's first hours with what the publisher sent, and publish again only what is missing. "+advice, args...)
	case 2*stall > retention:
		a.addWarning("retention_short",
			fmt.Sprintf("%s, which is %s of the retention of %s. One that outlasts it loses messages.",
				seen, words.Percent(stall, retention), words.Period(retention)), advice, args...)
	case retention < day:
		a.addWarning("retention_short",
			fmt.Sprintf("The retention is %s, so a stall of less than a day loses messages.", words.Period(retention)), advice, args...)
	}
	if s.Expiry == nil {
		return
	}
	if expiry := s.Expiry.duration(); 2*stall > expiry || (expiry <= retention && expiry < defaultExpiry) {
		a.addWarning("subscription_expires",
			fmt.Sprintf("After %s with no reader, the subscription is deleted with its backlog.", words.Period(expiry)),
			"Keep it however long the reader is away:", a.updateSubscription("--expiration-period=never")...)
	}
}

func (a *auditor) lengthenRetention(stall time.Duration) (advice string, args []string) {
	s := a.Subscription
	if s.Retention.duration() >= longestRetention {
		return "Pub/Sub keeps nothing longer, so the next stall must be noticed sooner:", a.createAlerts()
	}
	wanted := min(longestRetention, max(convention.UsualRetention, (2*stall).Truncate(day)+day))
	flags := []string{fmt.Sprintf("--message-retention-duration=%dd", wanted/day)}
	// Pub/Sub refuses a retention that outlasts the subscription.
	if s.Expiry != nil && s.Expiry.duration() <= wanted {
		flags = append(flags, "--expiration-period=never")
	}
	return "Keep messages for longer, which may add storage fees:", a.updateSubscription(flags...)
}

// checkReplay reports what lets a seek bring back messages that were already written.
func (a *auditor) checkReplay() {
	const code, effect = "replay_possible", ", so a seek can deliver them again, and no write method knows them from new ones."
	switch s := a.Subscription; {
	case s == nil:
	case s.TopicRetention > 0:
		a.addWarning(code,
			fmt.Sprintf("The topic %s keeps acknowledged messages for %s%s", path.Base(s.Topic), words.Period(s.TopicRetention.duration()), effect),
			"No setting of the subscription prevents that, and the topic's retention also guards against loss. "+
				"Replay into a separate table and merge by key, or run unreplay audit on the table after each seek.")
	case s.RetainAcked:
		a.addWarning(code, fmt.Sprintf("The subscription keeps acknowledged messages for %s%s", words.Period(s.Retention.duration()), effect),
			"If you rely on replays, run unreplay audit on the table after each. If not, stop keeping them (a snapshot can still be replayed):",
			a.updateSubscription("--no-retain-acked-messages")...)
	}
}

// checkAdvisedAgainst reports settings that are sound with other readers, and that Google advises against with Dataflow.
func (a *auditor) checkAdvisedAgainst() {
	s := a.Subscription
	// A job that was named and could not be read is still a Dataflow job.
	if s == nil || s.feedsNoJob() || len(a.Names.Jobs) == 0 || (len(a.Jobs) > 0 && len(a.ownJobs()) == 0) {
		return
	}
	if s.ExactlyOnceDelivery {
		a.addWarning("exactly_once_delivery",
			"Exactly-once delivery is on. Google advises against it with Dataflow, which drops redeliveries itself. "+
				"It stops neither a seek nor a republish.",
			"Turn it off:", a.updateSubscription("--no-enable-exactly-once-delivery")...)
	}
	if s.DeadLetterTopic != "" {
		a.addWarning("dead_letter_topic",
			fmt.Sprintf("Messages can be forwarded to the dead-letter topic %s. Google advises against that with Dataflow, "+
				"which acknowledges a message before later steps can fail on it, and may return one that is sound.", path.Base(s.DeadLetterTopic)),
			"Send bad records to an output of their own in the job, and remove the policy:", a.updateSubscription("--clear-dead-letter-policy")...)
	}
	if s.RetryBackoff {
		a.addWarning("retry_backoff",
			"Redeliveries wait with exponential backoff. Google advises against that with Dataflow, which retries failed work itself.",
			"Have messages redelivered at once:", a.updateSubscription("--clear-retry-policy")...)
	}
}

func (a *auditor) updateSubscription(flags ...string) []string {
	args := []string{"gcloud", "pubsub", "subscriptions", "update", a.Names.Subscription, "--project=" + a.Names.SubscriptionProject}
	return append(args, flags...)
}
