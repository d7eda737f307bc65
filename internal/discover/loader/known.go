package loader

import (
	"regexp"
	"slices"
)

// tool is what one loader adds to the rows that it writes. Names are in lower case, the likeliest first.
type tool struct {
	name string
	// A table is the tool's if it has every column of one of signs. With no signs, any of its columns will do.
	signs   [][]string
	columns map[Role][]string
	// keys and times are its names for an event's own id and time.
	keys, times []string
	// messageKeys identify a message, and so miss an event that was published twice.
	messageKeys [][]string
}

var kafkaPositions = [][]string{
	{"__connect_topic", "__connect_partition", "__connect_offset"},
	{"kafka_topic", "kafka_partition", "kafka_offset"},
	{"_kafka_topic", "_kafka_partition", "_kafka_offset"},
	{"_topic", "_partition", "_offset"},
	{"topic", "partition", "offset"},
	{"kafka_partition", "kafka_offset"},
	{"_kafka_partition", "_kafka_offset"},
	{"_partition", "_offset"},
}

// tools is the one table of loaders. Both init and the audit's advice go by it.
var tools = []tool{{
	name:        "Pub/Sub",
	signs:       [][]string{{"message_id", "publish_time"}},
	columns:     map[Role][]string{Delivery: {"subscription_name", "message_id", "publish_time"}},
	messageKeys: [][]string{{"message_id"}},
}, {
	name: "Airbyte",
	columns: map[Role][]string{
		Arrival:   {"_airbyte_extracted_at", "_airbyte_emitted_at", "_airbyte_loaded_at", "_airbyte_normalized_at"},
		Delivery:  {"_airbyte_meta", "_airbyte_generation_id"},
		RowID:     {"_airbyte_raw_id", "_airbyte_ab_id"},
		Event:     {"_airbyte_data"},
		ValidFrom: {"_airbyte_start_at"},
		Position:  {"_ab_cdc_lsn", "_ab_cdc_cursor", "_ab_cdc_log_file", "_ab_cdc_log_pos"},
		State:     {"_ab_cdc_updated_at", "_ab_cdc_deleted_at", "_airbyte_end_at", "_airbyte_active_row"},
	},
}, {
	name: "dlt",
	columns: map[Role][]string{
		Arrival:   {"_dlt_load_id"},
		RowID:     {"_dlt_id"},
		ValidFrom: {"_dlt_valid_from"},
		Position:  {"_dlt_list_idx"},
		State:     {"_dlt_valid_to", "_dlt_parent_id", "_dlt_root_id"},
	},
}, {
	name: "Fivetran",
	columns: map[Role][]string{
		Arrival:   {"_fivetran_synced"},
		Delivery:  {"_fivetran_batch"},
		RowID:     {"_fivetran_id"},
		ValidFrom: {"_fivetran_start"},
		Position:  {"_fivetran_index"},
		State:     {"_fivetran_end", "_fivetran_active", "_fivetran_deleted", "_fivetran_op_type"},
	},
}, {
	name:    "Fivetran",
	signs:   [][]string{{"_file", "_line"}},
	columns: map[Role][]string{Delivery: {"_file", "_modified"}, RowID: {"_line"}},
}, {
	name: "Stitch",
	columns: map[Role][]string{
		Arrival:  {"_sdc_batched_at", "_sdc_received_at", "_sdc_extracted_at"},
		Delivery: {"_sdc_sequence", "_sdc_table_version"},
		RowID:    {"__sdc_primary_key"},
		Position: {"_sdc_lsn", "_sdc_level_0_id"},
		State:    {"_sdc_deleted_at"},
	},
}, {
	name: "Debezium",
	columns: map[Role][]string{
		Position: {"__lsn", "__source_lsn", "__source_pos", "__source_file", "__source_scn"},
		State:    {"__op", "__deleted", "__source_ts_ms"},
	},
}, {
	name: "a dbt snapshot",
	columns: map[Role][]string{
		ValidFrom: {"dbt_valid_from"},
		State:     {"dbt_valid_to", "dbt_updated_at", "dbt_scd_id", "dbt_is_deleted"},
	},
}, {
	name: "Segment",
	signs: [][]string{
		{"received_at", "sent_at"}, {"received_at", "uuid_ts"}, {"received_at", "anonymous_id"}, {"received_at", "original_timestamp"},
	},
	columns: map[Role][]string{Arrival: {"loaded_at", "uuid_ts", "received_at"}, Delivery: {"sent_at"}, RowID: {"uuid"}},
	keys:    []string{"id", "message_id"},
	times:   []string{"timestamp", "original_timestamp"},
}, {
	name:    "Snowplow",
	signs:   [][]string{{"collector_tstamp"}, {"etl_tstamp"}},
	columns: map[Role][]string{Arrival: {"load_tstamp", "etl_tstamp"}, Delivery: {"v_etl"}},
	keys:    []string{"event_id"},
	times:   []string{"collector_tstamp", "derived_tstamp"},
}, {
	name:  "a Kafka sink",
	signs: append([][]string{{"kafkadata"}, {"record_metadata"}}, kafkaPositions...),
	columns: map[Role][]string{
		Delivery: append(
			[]string{"kafkadata", "record_metadata", "kafka_timestamp", "_kafka_timestamp", "_timestamp"},
			slices.Concat(kafkaPositions...)...),
		Event: {"record_content"},
	},
	messageKeys: kafkaPositions,
}}

const loading = `(re)?load(ed)?|ingest(ed|ion)?|insert(ed|ion)?|sync(ed)?|arriv(ed|al)|landed|etl|elt|extract(ed|ion)?|` +
	`import(ed)?|written|fetched|pulled|replicated`

// usualNames are the names that hand-written loaders give, in the order in which they are tried.
var usualNames = []struct {
	role Role
	name *regexp.Regexp
}{
	{Event, regexp.MustCompile(`^_*(raw_?|event_?|json_?)?(payload|data|body|value|message|record|event|content|after|before)$`)},
	{State, regexp.MustCompile(`^_sdc_source_key_`)},
	{Position, regexp.MustCompile(`^_sdc_level_\d+_id$`)},
	{ValidFrom, regexp.MustCompile(`^_*(valid_?from|effective_?from)$`)},
	{Position, regexp.MustCompile(`^_*((source_)?(lsn|scn|gtid)|(bin)?log_?(pos|position))$`)},
	{Position, regexp.MustCompile(`^(\w+_)?(line|item|leg|step)_?(no|nr|num|number|idx|index|seq)$|^(line|position|idx|ordinal)$`)},
	{Arrival, regexp.MustCompile(`^_*((etl|dw|dwh|row|last)_)?(` + loading + `)_?(at|time|timestamp|ts|datetime)$`)},
	{Arrival, regexp.MustCompile(`^_*received_?(at|time|timestamp|ts)$`)},
	{Delivery, regexp.MustCompile(`^_*(etl_)?(` + loading + `|batch)(_?(run|batch|job))?_?id$|^_*(etl|load)_(batch|run)$|^delivery_attempt$`)},
	{RowID, regexp.MustCompile(`^_*(row_?(id|no|nr|num|number)|surrogate_?(id|key))$`)},
}
