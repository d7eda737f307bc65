package dedupe

// InPlace is the part of a plan that rewrites files under their own names. Its paths are absolute.
type InPlace struct {
	// Root is the folder below which name=value folders count as columns, and Format is CSV, JSON or Parquet.
	Root   string `json:"root"`
	Format string `json:"format"`
	// QuarantineDir is the plan's own folder, which holds the originals while it is applied.
	QuarantineDir string `json:"quarantine_dir"`
	// Files are those that lose rows, and those that hold the rows that stay in their place, in the source's order.
	Files []PlannedFile `json:"files"`
}

// PlannedFile is a file as it was when the plan was made. It is rewritten unless Removed is 0.
type PlannedFile struct {
	File
	Rows    int64 `json:"rows"`
	Removed int64 `json:"removed"`
}
