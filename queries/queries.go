// Package queries holds the SQL templates. Their names and contents are free to change.
//
// common/ says once, for every engine, what a copy, a conflict and a proof are. hooks.sql lists
// the only templates that an engine's folder may define again.
package queries

import "embed"

// FS holds the templates, as hooks.sql and FOLDER/NAME.sql.
//
//go:embed hooks.sql */*.sql
var FS embed.FS
