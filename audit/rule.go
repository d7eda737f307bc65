package audit

// Origin says where rows are read from. It never holds a password.
type Origin struct {
	// Source is a file, a pattern, a folder or a database.
	Source string `json:"source"`
	// Table names the table, where Source is a database.
	Table     string `json:"table,omitempty"`
	Delimiter string `json:"delimiter,omitempty"`
	Encoding  string `json:"encoding,omitempty"`
	// Quote is the character around a CSV file's cells, or "none". Escape is the one before a quote within them.
	Quote  string `json:"quote,omitempty"`
	Escape string `json:"escape,omitempty"`
	// NoHeader says that a CSV file's first line is a row, and HasHeader that it is the header, however it looks.
	NoHeader  bool `json:"no_header,omitempty"`
	HasHeader bool `json:"has_header,omitempty"`
	// Records is the member of one JSON object that is the array of rows.
	Records string `json:"records,omitempty"`
	// BillingProject pays for BigQuery's jobs, if the table's own project does not.
	BillingProject string `json:"billing_project,omitempty"`
}

// Rule says which rows count as the same event, and which day a row is on.
type Rule struct {
	// Key is the columns that identify an event, or just "*" for the whole payload.
	Key []string `json:"key"`
	// TimeColumn is empty if the table has none.
	TimeColumn string `json:"time_column"`
	// DeliveryColumns may differ between copies. They include ArrivalColumn.
	DeliveryColumns []string `json:"delivery_columns"`
	ArrivalColumn   string   `json:"arrival_column,omitempty"`
	// CountColumn makes each row stand for that many.
	CountColumn string `json:"count_column,omitempty"`
	// DiffColumn makes the table a change stream, in which 1 adds a row and -1 retracts it. It needs ArrivalColumn.
	DiffColumn string `json:"diff_column,omitempty"`
	// RevisionColumn makes each row replace its key's rows of lower revision.
	RevisionColumn string `json:"revision_column,omitempty"`
	// Where is a condition in the user's own SQL. Only the rows that meet it are audited, and they cannot be repaired.
	Where string `json:"where,omitempty"`
	// MeasureColumns are added up, and the rows are broken down by ByColumn.
	MeasureColumns []string `json:"measure_columns,omitempty"`
	ByColumn       string   `json:"by_column,omitempty"`
	TZ             string   `json:"tz"`
	// The formats say how columns that are not stored as times or numbers are read.
	TimeFormat     string `json:"time_format,omitempty"`
	ArrivalFormat  string `json:"arrival_format,omitempty"`
	RevisionFormat string `json:"revision_format,omitempty"`
	// Nulls are the texts that mean NULL in a text file's keys, times and numbers, besides \N, NULL and null.
	Nulls []string `json:"nulls,omitempty"`
	// LookbackDays is how far before a range originals are sought. It is 0 unless the time column is a delivery column.
	LookbackDays int `json:"lookback_days,omitempty"`
	// LookaheadDays is the same after a range. It is 0 unless another column says which row came first.
	LookaheadDays int `json:"lookahead_days,omitempty"`
}
