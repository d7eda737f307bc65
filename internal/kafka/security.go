package kafka

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"os"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
)

// Mechanisms lists the kinds of SASL.
const Mechanisms = "plain, scram-sha-256 or scram-sha-512"

// largestPEM is in bytes: several times a system's whole bundle of authorities.
const largestPEM = 4 << 20

// Security is how to reach the brokers. What it leaves empty is taken from the environment.
type Security struct {
	// TLS is implied by any of the files, which are PEM.
	TLS                       bool
	CAFile, CertFile, KeyFile string
	Mechanism, User           string
}

// withEnvironment fills in what was not given.
func (s Security) withEnvironment(address Address) (Security, error) {
	wantsTLS, err := strconv.ParseBool(cmp.Or(os.Getenv("KAFKA_TLS"), "false"))
	if err != nil {
		return s, fault.Inputf("KAFKA_TLS must be true or false")
	}
	s.CAFile = cmp.Or(s.CAFile, os.Getenv("KAFKA_CA_FILE"))
	s.CertFile = cmp.Or(s.CertFile, os.Getenv("KAFKA_CERT_FILE"))
	s.KeyFile = cmp.Or(s.KeyFile, os.Getenv("KAFKA_KEY_FILE"))
	s.TLS = s.TLS || wantsTLS || s.CAFile+s.CertFile+s.KeyFile != ""
	s.Mechanism = strings.ToLower(cmp.Or(s.Mechanism, os.Getenv("KAFKA_SASL_MECHANISM")))
	s.User = cmp.Or(s.User, address.User, os.Getenv("KAFKA_USERNAME"))
	return s, nil
}

func (s Security) options(address Address) ([]kgo.Opt, error) {
	var options []kgo.Opt
	if s.TLS {
		config, err := s.tlsConfig()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	if s.User == "" && s.Mechanism == "" {
		return options, nil
	}
	login, err := s.login(cmp.Or(address.password, os.Getenv("KAFKA_PASSWORD")))
	return append(options, kgo.SASL(login)), err
}

func (s Security) login(password string) (sasl.Mechanism, error) {
	switch {
	case s.User == "":
		return nil, fault.Inputf("SASL needs a user; give --kafka-user, or set KAFKA_USERNAME")
	case password == "":
		return nil, fault.Inputf("the Kafka user %q has no password; set KAFKA_PASSWORD", s.User)
	case s.Mechanism == "" && !s.TLS:
		return nil, fault.Inputf("without --kafka-tls a plain login would show its password to the network, so it is not the default; "+
			"give that, or --kafka-sasl with %s", Mechanisms)
	}
	switch s.Mechanism {
	case "", "plain":
		return plain.Auth{User: s.User, Pass: password}.AsMechanism(), nil
	case "scram-sha-256":
		return scram.Auth{User: s.User, Pass: password}.AsSha256Mechanism(), nil
	case "scram-sha-512":
		return scram.Auth{User: s.User, Pass: password}.AsSha512Mechanism(), nil
	}
	return nil, fault.Inputf("--kafka-sasl, or KAFKA_SASL_MECHANISM, must be %s", Mechanisms)
}

func (s Security) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CAFile != "" {
		authorities, err := textfile.ReadSmall(s.CAFile, largestPEM)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fault.Inputf("%s holds no PEM certificate; export a Java truststore with keytool -exportcert -rfc", s.CAFile)
		}
	}
	if s.CertFile == "" && s.KeyFile != "" {
		return nil, fault.Inputf("--kafka-key needs --kafka-cert, the certificate that it belongs to")
	}
	if s.CertFile != "" {
		pair, err := tls.LoadX509KeyPair(s.CertFile, cmp.Or(s.KeyFile, s.CertFile))
		if err != nil {
			return nil, fault.Inputf("--kafka-cert and --kafka-key must be a PEM certificate and its unencrypted key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
