package iceberg

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
)

// writerKeys are what engines say of themselves in a snapshot's summary. No other key is repeated, as it may hold anything.
var writerKeys = []struct{ key, label string }{
	{"app-name", "application"}, {"app-id", "application"}, {"spark.app.id", "application"},
	{"spark.sql.streaming.queryId", "streaming query"}, {"spark.sql.streaming.epochId", "epoch"},
	{"flink.job-id", "Flink job"}, {"flink.max-committed-checkpoint-id", "checkpoint"},
	{"kafka.connect.commit-id", "Kafka Connect commit"}, {"trino_query_id", "Trino query"}, {planKey, "plan"},
}

// CommitOf describes the commit that added a file, as far as the table still knows it.
func (m *Metadata) CommitOf(file *File) audit.Commit {
	commit := audit.Commit{SnapshotID: strconv.FormatInt(file.SnapshotID, 10)}
	snapshot := m.Snapshot(file.SnapshotID)
	if snapshot == nil {
		return commit
	}
	summary := snapshot.Summary
	commit.At, commit.Operation = snapshot.Time(), summary["operation"]
	// Another kind of commit may have only moved the rows, if it removed any file.
	removed := cmp.Or(summary["deleted-data-files"], "0") != "0"
	commit.MayHaveMoved = commit.Operation == "replace" || (commit.Operation != "append" && removed)
	var parts []string
	if engine := strings.TrimSpace(summary["engine-name"] + " " + summary["engine-version"]); engine != "" {
		parts = append(parts, engine)
	}
	for _, known := range writerKeys {
		// Spark gives its application's id under two keys.
		if part := known.label + " " + summary[known.key]; summary[known.key] != "" && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	commit.Writer = strings.Join(parts, ", ")
	return commit
}

// LandedSince returns a test of whether a file may have joined the table at or after a time.
func (m *Metadata) LandedSince(since time.Time) func(*File) bool {
	// The log has when each snapshot became current, which for one that was staged is later than it was made.
	settled := int64(-1)
	current := map[int64]bool{}
	for _, entry := range m.SnapshotLog {
		if snapshot := m.Snapshot(entry.ID); snapshot != nil && entry.Millis < since.UnixMilli() {
			settled = snapshot.Sequence
			current[entry.ID] = true
		}
	}
	return func(file *File) bool {
		if m.FormatVersion == 1 {
			return !current[file.SnapshotID]
		}
		added := file.entry.FileSequenceNum()
		return added == nil || *added > settled
	}
}
