package cmd

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/unreplay/unreplay/internal/ui/words"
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

func (a *app) addVersion(root *cobra.Command) {
	var present, absent []string
	for _, driver := range a.drivers(a.spec) {
		about := driver.About()
		if about.Unavailable == nil {
			present = append(present, about.Name)
		} else {
			absent = append(absent, about.Name)
		}
	}
	text := fmt.Sprintf("unreplay {{.Version}}\nBuilt:   %s for %s/%s\n", runtime.Version(), runtime.GOOS, runtime.GOARCH)
	if len(absent) == 0 {
		text += "Engines: " + words.List(present, len(present)) + "\n"
	} else {
		text += "Engines: " + strings.Join(present, ", ") + "\n"
		text += "Lacks:   " + strings.Join(absent, ", ") + " and the demo, as it was built without cgo\n"
	}
	root.Version = version()
	root.SetVersionTemplate(text)
	// Declared here so that cobra does not also take -v.
	root.Flags().Bool("version", false, "print the version, and the engines in this build")
}
