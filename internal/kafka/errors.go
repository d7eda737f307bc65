package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/unreplay/unreplay/internal/fault"
)

// patience bounds one question to the brokers, with all its tries. Only a test changes it.
var patience = 20 * time.Second

var (
	errNoTopic    = errors.New("the brokers have no such topic")
	errRecreated  = errors.New("the topic was deleted and made again while it was being read")
	errIncomplete = errors.New("the broker's answer left out what was asked for")
)

// ask puts a question. Once the topic is open it tries again, with the leaders looked up anew, as a broker may be restarting.
func (t *Topic) ask(ctx context.Context, question func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := question(limited)
	for pause := patience / 200; t.mayPass(err) && limited.Err() == nil; pause *= 2 {
		select {
		case <-limited.Done():
		case <-time.After(pause):
			err = t.findLeaders(limited)
			if err == nil {
				err = question(limited)
			}
		}
	}
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errNoTopic):
		return fault.Inputf("cannot read %s: %w; check its name", t.Address, err)
	case errors.Is(err, context.DeadlineExceeded): // It is not wrapped, as it would pass for the run's own timeout.
		return fmt.Errorf("cannot read %s: no answer came in time; check the address, and that its network can be reached", t.Address)
	}
	return fmt.Errorf("cannot read %s: %w; %s", t.Address, err, t.advise(err))
}

func (t *Topic) mayPass(err error) bool {
	if err == nil || errors.Is(err, errNoTopic) || errors.Is(err, errRecreated) {
		return false
	}
	if refusal, ok := errors.AsType[*kerr.Error](err); ok {
		return refusal.Retriable
	}
	return t.leaders != nil
}

func (t *Topic) advise(err error) string {
	_, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	isUnreached := isNetwork && network.Op == "dial"
	switch {
	case isUntrusted:
		return "give --kafka-ca with the authority that signed the broker's certificate, and a host name that the certificate has"
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return "the user needs Describe and Read on the topic"
	case errors.Is(err, kerr.OffsetOutOfRange), errors.Is(err, errRecreated):
		return "the topic lost offsets meanwhile, so run the command again"
	case isUnreached && t.leaders != nil:
		return "each broker must be reachable at the address that it advertises"
	case isUnreached:
		return "check the address, and that the broker is up"
	case t.leaders != nil:
		return "check the brokers' health, and run the command again"
	case isNetwork && network.Op == "remote error":
		return "the broker ended the TLS handshake, and may need a client's certificate from --kafka-cert"
	case t.security.User != "":
		return "the login failed, so check the user, the password, --kafka-sasl, --kafka-tls and any --kafka-cert"
	case t.security.TLS:
		return "check that this port takes TLS, and whether it needs --kafka-cert or --kafka-user"
	}
	return "the broker may need --kafka-tls or --kafka-user"
}
