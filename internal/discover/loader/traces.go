package loader

import (
	"regexp"
	"slices"
	"strings"
)

// Traces are the columns that say which record or load brought a row. Each is empty if the table has none.
type Traces struct {
	// An Offset always comes with a Partition, without which it identifies nothing.
	Topic, Partition, Offset string
	Batch                    string
}

// batchNames are the names of a load's id, the likeliest first.
var batchNames = []*regexp.Regexp{
	regexp.MustCompile(`^(_dlt_load_id|_airbyte_meta\.sync_id|_sdc_batched_at)$`),
	regexp.MustCompile(`(^|\.)_*((etl|load|ingest|import)_?)?(batch|load)_?(id|no|number)$`),
	regexp.MustCompile(`(^|\.)_*(etl_)?(` + loading + `)_?(run|batch|job)(_?id)?$|(^|\.)_*(sync|import|ingest(ion)?|etl)_?id$`),
	regexp.MustCompile(`^(_*batch|_fivetran_batch|_file|_*source_file(_?name)?|_airbyte_generation_id)$`),
}

// recordPart matches a topic, a partition or an offset, after a prefix that the three share.
var recordPart = regexp.MustCompile(`^(.*?)(topic|partition|offset)(_?(id|name|no|number))?$`)

// IsTrace reports a name that FindTraces may choose, whatever else the table has, or that holds such members.
func IsTrace(name string) bool {
	isBatch := func(batch *regexp.Regexp) bool { return batch.MatchString(fold(name)) }
	return recordPart.MatchString(fold(name)) || slices.ContainsFunc(batchNames, isBatch) || len(TracePaths([]string{name})) > 0
}

// TracePaths lists the members in which loaders keep their traces, where a table has their holders.
func TracePaths(names []string) (paths []string) {
	for _, name := range names {
		switch fold(name) {
		case "kafkadata", "record_metadata":
			paths = append(paths, name+".topic", name+".partition", name+".offset")
		case "_airbyte_meta":
			paths = append(paths, name+".sync_id")
		}
	}
	return paths
}

// FindTraces chooses among a table's columns and paths. A name that says Kafka is preferred to a bare one.
func FindTraces(names []string) (found Traces) {
	parts := map[string]map[string]string{}
	var prefixes []string
	for _, name := range names {
		match := recordPart.FindStringSubmatch(fold(name))
		if match == nil {
			continue
		}
		prefix, part := match[1], match[2]
		if parts[prefix] == nil {
			parts[prefix] = map[string]string{}
			prefixes = append(prefixes, prefix)
		}
		parts[prefix][part] = name
	}
	for _, prefix := range prefixes {
		record := parts[prefix]
		saysKafka := strings.Contains(prefix, "kafka") || strings.Contains(prefix, "connect")
		if record["partition"] != "" && record["offset"] != "" && (found.Offset == "" || saysKafka) {
			found = Traces{Topic: record["topic"], Partition: record["partition"], Offset: record["offset"]}
		}
	}
	if found.Offset != "" && found.Topic == "" {
		found.Topic = parts[""]["topic"]
	}
	for _, batch := range batchNames {
		if i := slices.IndexFunc(names, func(name string) bool { return batch.MatchString(fold(name)) }); i >= 0 {
			found.Batch = names[i]
			break
		}
	}
	return found
}
