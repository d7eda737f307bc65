package cmd

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
)

// stampedVersion is set at link time by scripts/release.
var stampedVersion string

// version is the stamp, or else what Go recorded of the clone: its tag, or a version that ends in the commit.
func version() string {
	if stampedVersion != "" {
		return stampedVersion
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

func addVersion(root *cobra.Command) {
	engines := "BigQuery, PostgreSQL, DuckDB and files"
	if duckdb.CheckLinked() != nil {
		engines = "BigQuery, PostgreSQL\nLacks:   DuckDB, files and the demo, as it was built without cgo"
	}
	root.Version = version()
	root.SetVersionTemplate(fmt.Sprintf("unreplay {{.Version}}\nBuilt:   %s for %s/%s\nEngines: %s\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, engines))
	// Declared here so that cobra does not also take -v.
	root.Flags().Bool("version", false, "print the version, and the engines in this build")
}
