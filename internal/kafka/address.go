// Package kafka reads a topic's committed records by their offsets. It joins no group, commits nothing and creates no topic.
package kafka

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
)

const scheme = "kafka://"

// These stand in a suggested command for what only its reader knows.
const (
	AnyBroker = "BROKER:9092"
	AnyTopic  = "TOPIC"
)

// Address is a topic and the way to it. It prints without its password.
type Address struct {
	Brokers     []string
	Topic, User string
	password    string
}

var (
	topicName  = regexp.MustCompile(`^[\w.-]{1,249}$`)
	brokerName = regexp.MustCompile(`^([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?$`)
)

// IsTopicName reports a name that Kafka allows.
func IsTopicName(name string) bool { return topicName.MatchString(name) }

// ParseAddress reads kafka://[user[:password]@]host[:port][,host…]/topic.
// Its errors repeat nothing of the text, which may hold a password.
func ParseAddress(text string) (Address, error) {
	malformed := fault.Inputf("a topic is written kafka://host:9092/topic, with commas between several hosts and nothing after the topic; " +
		"TLS and SASL are set by the --kafka flags, and a %% in a password is written %%25")
	if !strings.HasPrefix(strings.ToLower(text), scheme) {
		return Address{}, malformed
	}
	var a Address
	rest := text[len(scheme):]
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		var userErr, passwordErr error
		a.User, userErr = url.PathUnescape(user)
		a.password, passwordErr = url.PathUnescape(password)
		if userErr != nil || passwordErr != nil {
			return Address{}, malformed
		}
		rest = rest[at+1:]
	}
	hosts, topic, _ := strings.Cut(rest, "/")
	a.Brokers = strings.Split(hosts, ",")
	a.Topic = topic
	for _, broker := range a.Brokers {
		if !brokerName.MatchString(broker) {
			return Address{}, malformed
		}
	}
	switch {
	case !IsTopicName(topic):
		return Address{}, malformed
	case hosts == AnyBroker:
		return Address{}, fault.Inputf("in --against, put a broker's host and port in place of %s, and the topic's name after it", AnyBroker)
	}
	return a, nil
}

func (a Address) String() string {
	login := ""
	if a.User != "" {
		login = url.User(a.User).String() + "@"
	}
	return scheme + login + strings.Join(a.Brokers, ",") + "/" + a.Topic
}
