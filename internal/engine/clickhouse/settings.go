package clickhouse

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
)

// needed are the settings on which results depend. Each is the server's own default, so that a user who may change
// no setting is refused only if a profile has changed one of these. So is every mode of overflow.
var needed = map[string]string{
	"enable_analyzer": "1", "prefer_column_name_to_alias": "0", "enable_positional_arguments": "1", "use_variant_as_common_type": "1",
	"join_use_nulls": "0", "join_default_strictness": "ALL", "transform_null_in": "0", "group_by_use_nulls": "0",
	"aggregate_functions_null_for_empty": "0", "empty_result_for_aggregation_by_empty_set": "0", "count_distinct_implementation": "uniqExact",
	"short_circuit_function_evaluation": "enable", "data_type_default_nullable": "0", "session_timezone": "",
	"final": "0", "apply_deleted_mask": "1", "apply_patch_parts": "1", "limit": "0", "offset": "0", "extremes": "0",
	"additional_table_filters": "{}", "additional_result_filter": "", "use_query_cache": "0",
	"skip_unavailable_shards": "0", "distributed_group_by_no_merge": "0", "optimize_skip_unused_shards": "0",
	"output_format_binary_write_json_as_string": "0", "output_format_json_validate_utf8": "0", "output_format_decimal_trailing_zeros": "0",
	"date_time_output_format": "simple", "force_grouping_standard_compatibility": "1",
}

// helpful are set where the user may. Without them a query may be slower or fail, but is never wrong.
var helpful = map[string]string{
	"distributed_product_mode": "global", "max_query_size": "67108864", "max_ast_elements": "2000000", "max_expanded_ast_elements": "20000000",
	"cancel_http_readonly_queries_on_client_close": "1", "max_streams_for_union_step_to_max_threads_ratio": "1",
	"fallback_to_stale_replicas_for_distributed_queries": "0", "enable_shared_storage_snapshot_in_query": "1",
}

// neededToWrite make each statement of a repair whole and finished when it returns.
var neededToWrite = map[string]string{
	"async_insert": "0", "insert_deduplicate": "0", "mutations_sync": "1", "alter_sync": "1", "max_partitions_per_insert_block": "0",
	"min_insert_block_size_rows": "1048449", "flatten_nested": "0", "allow_suspicious_low_cardinality_types": "1",
	"allow_suspicious_variant_types": "1", "allow_suspicious_fixed_string_types": "1", "implicit_transaction": "0",
	"throw_on_unsupported_query_inside_transaction": "1", "enable_shared_storage_snapshot_in_query": "1",
	"replace_running_query": "0", "apply_mutations_on_fly": "0",
}

// setting is a row of system.settings.
type setting struct {
	Name, Value string
	IsFixed     bool
}

// pinSettings sends only what differs, as even a read-only user may be sent that much.
func (s *session) pinSettings(ctx context.Context, toWrite bool) error {
	wanted := maps.Clone(needed)
	if toWrite {
		maps.Copy(wanted, neededToWrite)
	}
	names := slices.Concat(slices.Collect(maps.Keys(wanted)), slices.Collect(maps.Keys(helpful)))
	profile, err := s.readProfile(ctx, names)
	if err != nil {
		return err
	}
	if _, isRecent := profile["apply_patch_parts"]; !isRecent {
		return fault.Inputf("this ClickHouse is too old; version 25.8 or later is needed")
	}
	s.isReadOnly = profile["readonly"].Value != "0"
	s.areSettingsFixed = profile["readonly"].Value == "1"
	optional := maps.Clone(helpful)
	// An eighth of the limit leaves room for the other steps of a query, and for merging what was spilled.
	if limit, _ := strconv.ParseInt(profile["max_memory_usage"].Value, 10, 64); limit > 0 {
		optional["max_bytes_before_external_group_by"] = strconv.FormatInt(limit/8, 10)
		optional["max_bytes_before_external_sort"] = strconv.FormatInt(limit/8, 10)
	}
	if !toWrite && !s.isReadOnly {
		optional["readonly"] = "2"
	}
	s.settings = ch.Settings{}
	for _, name := range slices.Sorted(maps.Keys(profile)) {
		current := profile[name]
		value, isNeeded := wanted[name]
		if strings.Contains(name, "overflow_mode") {
			value, isNeeded = "throw", true
		}
		if !isNeeded {
			value = optional[name]
		}
		switch {
		case value == current.Value || (!isNeeded && value == ""):
		case !current.IsFixed:
			s.settings[name] = value
		case isNeeded && (!toWrite || !s.isReadOnly):
			return fault.Inputf("the user's profile fixes %s at %q, under which rows could be miscounted; "+
				"have it set to %q, or use a profile with readonly = 2, which may change settings", name, current.Value, value)
		}
	}
	return nil
}

// readProfile asks for one row, which no limit on results can cut short.
func (s *session) readProfile(ctx context.Context, names []string) (map[string]setting, error) {
	rows, err := s.Query(ctx, render("profile", literals(names)))
	if err != nil {
		return nil, err
	}
	if len(rows) != 1 {
		return nil, fault.Inputf("the user's profile hides rows of every result; take offset and additional_result_filter out of it")
	}
	settings, err := engine.Decode[[]setting](strings.Split(rows[0][0], "\x00"))
	profile := map[string]setting{}
	for _, one := range settings {
		profile[one.Name] = one
	}
	return profile, err
}
