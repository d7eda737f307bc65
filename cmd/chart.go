package cmd

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/ui/chart"
	"github.com/unreplay/unreplay/report"
)

// emitReport writes an audit and its plans, to a file or else to standard output.
func (a *app) emitReport(path string, result audit.Result, plans []*dedupe.Plan, options report.Options) error {
	isAnotherTable := func(t audit.Table) bool { return t.Origin != result.Tables[0].Origin }
	write := func(w io.Writer, options report.Options) error { return report.Write(w, result, plans, options) }
	return a.emitWithCharts(path, slices.ContainsFunc(result.Tables, isAnotherTable), options, write)
}

// emitWithCharts gives markdown in a file its charts beside it, which are named by their tables if there are several.
func (a *app) emitWithCharts(path string, several bool, options report.Options, write func(io.Writer, report.Options) error) error {
	style := a.style(path)
	options.Color, options.Fold, options.Columns = style.Color, style.Fold, style.Columns
	charts := chartFiles{report: path, byTable: several}
	if getsCharts(path, options.Format) {
		options.Chart = charts.add
	}
	return a.emit(path, func(w io.Writer) error {
		if err := write(w, options); err != nil {
			return err
		}
		// The charts go first, so that a report never links to one that could not be written.
		return charts.write()
	})
}

func getsCharts(path string, format report.Format) bool {
	return format == report.Markdown && isPlainFile(path)
}

// mayBeChartOf reports whether path has a name that add could give to a chart of the report.
func mayBeChartOf(reportPath, path string) bool {
	// Some file systems ignore case.
	start, name := strings.ToLower(stemOf(safefile.Real(reportPath)))+".", strings.ToLower(safefile.Real(path))
	return strings.HasPrefix(name, start) && strings.HasSuffix(name, ".svg") && filepath.Dir(name) == filepath.Dir(start+"svg")
}

func stemOf(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// isPlainFile reports whether path is, or will be, a file that others can lie beside. A link is not:
// /dev/stdout is one, and leads to a plain file whenever the shell redirects it.
func isPlainFile(path string) bool {
	info, err := os.Lstat(path)
	return path != "" && filepath.Dir(path) != "/dev/fd" && (err != nil || info.Mode().IsRegular())
}

// chartFiles collects the charts of one report.
type chartFiles struct {
	report string
	// byTable puts each table's name in its chart's.
	byTable bool
	files   []chartFile
}

type chartFile struct {
	path  string
	chart *chart.Chart
}

var notInFileName = regexp.MustCompile(`[^\w-]+`)

func (c *chartFiles) add(t audit.Table) (file, description string) {
	drawn := chart.Of(t)
	if drawn == nil {
		return "", ""
	}
	stem := stemOf(c.report)
	if name := strings.Trim(notInFileName.ReplaceAllString(t.Name, "-"), "-"); c.byTable && name != "" {
		stem += "." + name[:min(len(name), 60)]
	}
	path := stem + ".svg"
	for n := 2; !c.isFree(path); n++ {
		path = fmt.Sprintf("%s.chart-%d.svg", stem, n)
	}
	c.files = append(c.files, chartFile{path, drawn})
	return filepath.Base(path), drawn.Description()
}

// isFree reports whether a chart may go to path. No input is a chart, so none is ever replaced.
func (c *chartFiles) isFree(path string) bool {
	// Some file systems ignore case.
	if strings.EqualFold(path, c.report) || slices.ContainsFunc(c.files, func(f chartFile) bool { return strings.EqualFold(f.path, path) }) {
		return false
	}
	if !safefile.Exists(path) {
		return true
	}
	if !isPlainFile(path) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return chart.IsOurs(file)
}

func (c *chartFiles) write() error {
	for _, file := range c.files {
		svg, err := file.chart.SVG()
		if err != nil {
			return err
		}
		if err := safefile.Write(file.path, svg); err != nil {
			return err
		}
	}
	return nil
}
