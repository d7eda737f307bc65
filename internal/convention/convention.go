// Package convention holds the names and numbers that several packages must agree on, and that are no part of the public ones.
package convention

import (
	"regexp"
	"slices"
	"time"
)

// The rule's values when the user gives none.
const (
	DefaultKey          = "event_id"
	DefaultTimeColumn   = "event_timestamp"
	DefaultLookbackDays = 31
)

// HotKeyRows is how many rows make a key hot, beyond those that repeat by design.
const HotKeyRows = 1000

// LongestGap is the most empty days that are listed between two days with rows. Beyond
// it they are separate eras, so that a stray date in 1970 does not add 20,000 days.
const LongestGap = 366

// LongestRange bounds the days of a range with two ends, all of which an audit lists.
const LongestRange = 100 * 366

// WholeRowKey makes the whole payload the key, if it is the only key column.
const WholeRowKey = "*"

// IsWholeRow reports whether key stands for the whole payload.
func IsWholeRow(key []string) bool { return slices.Equal(key, []string{WholeRowKey}) }

// IsTimedByLoader reports a time column that is a delivery column, so that a copy may lie on another day than its original.
func IsTimedByLoader(timeColumn string, deliveryColumns []string) bool {
	return slices.Contains(deliveryColumns, timeColumn)
}

// UsualRetention is how long a message can wait unless that is set: Pub/Sub's default, and Kafka's.
const UsualRetention = 7 * 24 * time.Hour

// Outlasts reports whether a stall was long enough to lose messages. The age of the oldest stops just short of the retention.
func Outlasts(stall, retention time.Duration) bool { return stall >= retention-retention/100 }

// ShortestStall keeps a restart's few idle minutes from counting as a stall.
const ShortestStall = 15 * time.Minute

// SeekSettles is how long after a seek request its effect may first show.
const SeekSettles = 10 * time.Minute

const (
	// PettyBytes is a bill that nobody would be asked about: under a cent.
	PettyBytes = 1 << 30
	// MostPartitionSpans keeps a filter on partitions short. Closing a gap only reads more.
	MostPartitionSpans = 100
)

// KeepsPayloads ends the finding of conflicts. A plan that removes some says that instead.
const KeepsPayloads = "A default repair keeps every payload."

// PlanAdvice starts the advice on copies that may be removed. It stays where no command can follow, as for standard input.
const PlanAdvice = "Plan their removal, which changes nothing yet"

// SuggestedPlanFile is where a suggested command saves its plan, unless that name is taken.
const SuggestedPlanFile = "plan.json"

// QuarantineFolderPrefix and a plan's id name the folder that holds the originals of files repaired in place.
// The dot hides it from Spark, Hive, Trino and pyarrow, and from our own scan.
const QuarantineFolderPrefix = ".quarantine-unreplay-"

// IsPast reports a range that ends before yesterday, and so says nothing of how a table is now. A nil last day is an open end.
func IsPast[Day ~int](last *Day, today Day) bool {
	return last != nil && *last < today-1
}

var diffName = regexp.MustCompile(`(?i)(^|[_ ])(diff|sign)$`)

// IsDiffName reports a name that change streams give to their column of 1 and -1.
func IsDiffName(name string) bool { return diffName.MatchString(name) }
