package spec

// Command is one command, or a set of them.
type Command int

// The commands that have settings of their own. Global stands for those that every command has.
const (
	Audit Command = 1 << iota
	Volume
	Duplicates
	Plan
	Init
	Demo
	Apply
	Undo
	// Inspect is validate, purge and list.
	Inspect
	// Pipeline is alerts and audit pipeline.
	Pipeline
	Scan
	Prevent
	Missing
	Global

	audits  = Audit | Volume | Duplicates
	readers = audits | Plan | Init | Prevent
	// openers read a source, and watchers report on one.
	openers  = readers | Missing
	watchers = audits | Missing | Scan

	withVolume  = readers &^ (Duplicates | Prevent)
	withKeys    = readers &^ (Volume | Prevent)
	withCause   = Audit | Plan | Init | Prevent
	withHistory = withCause | Pipeline
)
