package loader

import (
	"regexp"
	"strings"
)

// kafkaName matches the offsets of Kafka's known sinks.
var kafkaName = regexp.MustCompile(`kafka|^__connect_|^record_metadata\.|^_offset$`)

// partOf says whether a name is a topic's, a partition's or an offset's.
func partOf(name string) string {
	if match := recordPart.FindStringSubmatch(fold(name)); match != nil {
		return match[2]
	}
	return ""
}

// IsOffsetName reports a name that a record's offset would have.
func IsOffsetName(name string) bool { return partOf(name) == "offset" }

// IsTopicName reports a name that a record's topic would have.
func IsTopicName(name string) bool { return partOf(name) == "topic" }

// IsKafkaName reports an offset that is Kafka's by its name alone. Any other may be a page's or a time zone's.
func IsKafkaName(offset string) bool { return kafkaName.MatchString(fold(offset)) }

// BesideOffset returns the names that an offset's partition and topic would have, spelled in its manner.
func BesideOffset(offset string) (partitions, topics []string) {
	for word, spell := range map[string][]string{
		"offset": {"partition", "partition_id", "topic", "topic_name"},
		"Offset": {"Partition", "PartitionId", "Topic", "TopicName"},
		"OFFSET": {"PARTITION", "PARTITION_ID", "TOPIC", "TOPIC_NAME"},
	} {
		if prefix, found := strings.CutSuffix(offset, word); found {
			return []string{prefix + spell[0], prefix + spell[1]}, []string{prefix + spell[2], prefix + spell[3]}
		}
	}
	return nil, nil
}
