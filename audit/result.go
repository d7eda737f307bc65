package audit

import "time"

// SchemaVersion is the version of the audit JSON. Fields are only ever added.
const SchemaVersion = 1

// Result is an audit of one table or many. It holds all that a report needs.
type Result struct {
	SchemaVersion int       `json:"schema_version"`
	GeneratedAt   time.Time `json:"generated_at"`
	Tables        []Table   `json:"tables"`
}

// Status is a table's overall verdict.
type Status string

// The statuses of a table.
const (
	StatusClean    Status = "clean"
	StatusFindings Status = "findings"
	StatusFailed   Status = "failed"
	// StatusUnchecked is for a scanned table that could not be judged. Its Skipped says why.
	StatusUnchecked Status = "unchecked"
)

// Inferred says how a scan chose a table's rule.
type Inferred struct {
	Confidence Confidence `json:"confidence"`
	// Evidence is plain sentences.
	Evidence []string `json:"evidence"`
}

// Confidence is how sure it is that the rule's key identifies an event.
type Confidence string

// The degrees of confidence. A table whose confidence is low never gives an error.
const (
	ConfidenceDeclared Confidence = "declared"
	ConfidenceHigh     Confidence = "high"
	ConfidenceLow      Confidence = "low"
)

// Table is the audit of one table.
type Table struct {
	Name string `json:"name"`
	Origin
	Status Status `json:"status"`
	// Error says why the status is failed.
	Error string `json:"error,omitempty"`
	Rule
	// Inferred is set if a scan chose the rule, and Owner names who answers for the table.
	Inferred *Inferred `json:"inferred,omitempty"`
	Owner    string    `json:"owner,omitempty"`
	// Range is the days that were audited, and RequestedRange is what was asked for.
	Range          Range  `json:"range"`
	RequestedRange Range  `json:"requested_range"`
	Skipped        []Skip `json:"skipped"`
	Totals         Totals `json:"totals"`
	// DifferingColumns counts, for each payload column, the conflicting keys that differ in it.
	DifferingColumns map[string]int64 `json:"differing_columns"`
	// Baseline says in words where the expected rows come from.
	Baseline  string             `json:"baseline,omitempty"`
	Days      []Day              `json:"days"`
	Incidents []Incident         `json:"incidents"`
	Measures  map[string]Measure `json:"measures"`
	Samples   []Sample           `json:"samples,omitempty"`
	Findings  []Finding          `json:"findings"`
	// Files lists those that hold copies, in a source of several.
	Files []FileCopies `json:"files,omitempty"`
	// Commits lists those that brought the most copies, in a table that keeps its commits.
	Commits []Commit `json:"commits,omitempty"`
	// Resolved lists, once, the ledger's findings whose days have been checked again and found clean.
	Resolved []Finding `json:"resolved,omitzero"`
	// Downstream is what reads a table with findings, in an order in which their commands can be run.
	// DownstreamUnseen says, in sentences, what may read it too and could not be seen. The last names what never can be.
	Downstream       []Dependent `json:"downstream,omitzero"`
	DownstreamUnseen []string    `json:"downstream_unseen,omitempty"`
	// PreventCommand says how to keep copies out of a table that has some.
	PreventCommand string `json:"prevent_command,omitempty"`
	// FailOn is the least severity that failed the run.
	FailOn Severity `json:"fail_on,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// LooksLike is set if the conflicts suggest that keys repeat by design. If the rule says so, ViewSQL makes a view to read the table by.
	LooksLike Resemblance `json:"looks_like,omitzero"`
	ViewSQL   string      `json:"view_sql,omitempty"`
	Breakdown *Breakdown  `json:"breakdown,omitempty"`
	Lateness  *Lateness   `json:"lateness,omitempty"`
	// Missing is set if missing rows were looked for.
	Missing *Missing `json:"missing,omitempty"`
	// Stalls are those in the range that no copies line up with.
	Stalls []Episode `json:"stalls,omitempty"`
	// History is the part of the history around the incidents and stalls, thinned to a few hundred points a metric.
	History History `json:"history,omitempty"`
	// BytesBilled is what the run cost, on an engine that bills.
	BytesBilled *int64 `json:"bytes_billed,omitempty"`
	// Command runs this audit again. It holds no secret, and is empty if the audit failed.
	Command string `json:"command,omitempty"`
	// Args is Command before it is quoted for a shell, starting with the program. It is not saved.
	Args []string `json:"-"`

	// flags are added to each suggested command.
	flags []string
}

// FileCopies is a file that holds copies.
type FileCopies struct {
	Path string `json:"path"`
	// Rows counts the whole file, and Copies only the audited days.
	Rows   int64 `json:"rows"`
	Copies int64 `json:"copies"`
	// Repeats is the path of another file, if this one holds the same events and nothing else.
	Repeats string `json:"repeats,omitempty"`
}

// Dependent is something that reads a table, directly or through others.
type Dependent struct {
	// Name is schema.name, or dbt's name.
	Name string `json:"name"`
	// Kind is view, materialized_view, model, snapshot or exposure.
	Kind string `json:"kind"`
	// Action is none (it is right once the table is), refresh, rebuild or tell.
	Action string `json:"action"`
	// Command is SQL for a refresh, and a shell command for a rebuild. Several may share one, which is run once.
	Command string `json:"command"`
	// Reason says why, what a rebuild may lose, and whom to tell. Show it with the command.
	Reason string `json:"reason,omitempty"`
}

// Skip is a check that did not run, and so did not pass.
type Skip struct {
	Check  string `json:"check"`
	Reason string `json:"reason"`
}

// Totals are exact counts over the range.
type Totals struct {
	Rows           int64 `json:"rows"`
	KeylessRows    int64 `json:"keyless_rows"`
	UndatedRows    int64 `json:"undated_rows"`
	DistinctKeys   int64 `json:"distinct_keys"`
	DuplicatedKeys int64 `json:"duplicated_keys"`
	// SurplusRows is the copies plus each conflict's extra payloads.
	SurplusRows     int64 `json:"surplus_rows"`
	Copies          int64 `json:"copies"`
	ConflictingKeys int64 `json:"conflicting_keys"`
	// UnmatchedRetractions are a change stream's retractions of rows that it never added.
	UnmatchedRetractions int64 `json:"unmatched_retractions,omitempty"`
	// HotKeys have a thousand rows or more, beyond those that repeat by design.
	HotKeys        int64 `json:"hot_keys,omitempty"`
	HottestKeyRows int64 `json:"hottest_key_rows,omitempty"`
}

// Volume judges a day's stored rows against the baseline.
type Volume string

// The verdicts on a day.
const (
	VolumeNormal Volume = "normal"
	VolumeHigh   Volume = "high"
	VolumeLow    Volume = "low"
	// VolumePartial means the day is not over, or the data starts or ends inside it.
	VolumePartial Volume = "partial"
	// VolumeUnknown means there is too little history.
	VolumeUnknown Volume = "unknown"
)

// Explanation says what makes a day high.
type Explanation string

// The explanations of a high day.
const (
	// ByCopies means the day is not high without its copies.
	ByCopies Explanation = "copies"
	// ByTraffic means that nothing that repeats explains the day.
	ByTraffic Explanation = "traffic"
	// ByRekeyed means that half or more of the excess is rows that repeat another's payload under a new key.
	ByRekeyed Explanation = "rekeyed"
	// ByConflicts means that half or more of the excess is further payloads of conflicting keys.
	ByConflicts Explanation = "conflicts"
)

// Day is one day of the range.
type Day struct {
	Date   Date  `json:"date"`
	Rows   int64 `json:"rows"`
	Copies int64 `json:"copies"`
	// Expected is nil when there is too little history.
	Expected *int64 `json:"expected"`
	Volume   Volume `json:"volume"`
	// ExplainedBy is set on a high day, if keys were checked.
	ExplainedBy Explanation `json:"explained_by,omitempty"`
	// Rekeyed is the rows that repeat another's payload under a new key, if they explain the day.
	Rekeyed int64 `json:"rekeyed,omitempty"`
	// ConflictRows is the payloads after each key's first, if they explain the day.
	ConflictRows int64 `json:"conflict_rows,omitempty"`
	// Missing is the keys or numbers that the day lacks, or nil if they were not looked for.
	Missing *int64 `json:"missing,omitempty"`
	// LateRows first arrived after the day was over.
	LateRows int64              `json:"late_rows,omitempty"`
	Measures map[string]Measure `json:"measures,omitempty"`
}

// Sample is one of the most repeated keys.
type Sample struct {
	Key      []string `json:"key"`
	Rows     int64    `json:"rows"`
	Copies   int64    `json:"copies"`
	Payloads int64    `json:"payloads"`
}
