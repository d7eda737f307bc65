package spec

import (
	"strings"
	"time"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/kafka"
)

// Completeness says how to tell which rows a table lacks.
type Completeness struct {
	// Against is another source, and may hold a password. Its key and time column are the table's unless they are named.
	Against, AgainstTable, AgainstTimeColumn string
	AgainstKey                               []string
	SequenceColumn                           string
	SequenceBy                               []string
	Grace                                    time.Duration
	MissingFile                              string
	Kafka                                    kafka.Security
}

// SeeksMissing reports whether there is anything to tell missing rows by.
func (c Completeness) SeeksMissing() bool { return c.Against != "" || c.SequenceColumn != "" }

// IsAgainstTopic reports whether the other source is a Kafka topic.
func (c Completeness) IsAgainstTopic() bool {
	return strings.HasPrefix(strings.ToLower(c.Against), "kafka://")
}

func (s *Spec) missingSettings() []Setting {
	const checks = Audit | Missing
	return []Setting{
		Text("against", &s.Against, "find the rows that this other `SOURCE`, or kafka://BROKER/TOPIC, has and the table lacks").of(checks).path(),
		Text("against-table", &s.AgainstTable, "the `TABLE` of the other source").of(checks),
		Names("against-key", &s.AgainstKey, "the other source's key `COLUMNS` (default those of --key)").of(checks),
		Text("against-time-column", &s.AgainstTimeColumn, "the other source's time `COLUMN` (default that of --time-column)").of(checks),
		Text("sequence-column", &s.SequenceColumn, "find the holes in this `COLUMN` of offsets, or another counter").of(checks),
		Names("sequence-by", &s.SequenceBy, "the `COLUMNS` within which it counts, such as the partition").of(checks),
		parsed("grace", &s.Grace, parseLengthOrZero, "rows newer than this `TIME` are still on their way, and not missing").of(checks).Or("15m"),
		Text("missing-file", &s.MissingFile, "write all that is missing to this CSV `FILE`").of(checks).path(),
		Switch("kafka-tls", &s.Kafka.TLS, "reach the brokers over TLS, which each of the files implies").of(checks),
		Text("kafka-ca", &s.Kafka.CAFile, "trust the authorities in this PEM `FILE`, and not the system's").of(checks).path(),
		Text("kafka-cert", &s.Kafka.CertFile, "the client's certificate, a PEM `FILE`").of(checks).path(),
		Text("kafka-key", &s.Kafka.KeyFile, "its key, a PEM `FILE` (default that of --kafka-cert)").of(checks).path(),
		Text("kafka-sasl", &s.Kafka.Mechanism, "log in by this `MECHANISM`: "+kafka.Mechanisms+" (default plain, over TLS)").of(checks),
		Text("kafka-user", &s.Kafka.User, "log in as this `USER`, with the password in KAFKA_PASSWORD").of(checks),
	}
}

func (s Spec) checkMissing() error {
	switch {
	case s.Command == Missing && !s.SeeksMissing():
		return fault.Inputf("a table alone cannot say what it lacks; give --against with a source that has every row, " +
			"or --sequence-column with a column of offsets")
	case s.Against == "" && s.Has("against-table", "against-key", "against-time-column"):
		return fault.Inputf("--against-table, --against-key and --against-time-column need --against, the other source")
	case s.SequenceColumn == "" && len(s.SequenceBy) > 0:
		return fault.Inputf("--sequence-by needs --sequence-column, the column that counts")
	case s.MissingFile != "" && !s.SeeksMissing():
		return fault.Inputf("--missing-file needs --against or --sequence-column, to tell what is missing")
	case s.Command == Audit && s.SeeksMissing() && s.Origin.Source == fileset.Stdin:
		return fault.Inputf("standard input cannot be read again to look for missing rows; save it to a file, or run audit missing alone")
	case s.IsAgainstTopic() && s.SequenceColumn == "":
		return fault.Inputf("a topic is compared by its offsets; " +
			"name their column with --sequence-column, and the partition's with --sequence-by")
	case s.Against != "" && !s.IsAgainstTopic() && s.SequenceColumn != "":
		return fault.Inputf("give --against to compare keys or --sequence-column to find holes; only a kafka:// topic takes both")
	}
	return nil
}
