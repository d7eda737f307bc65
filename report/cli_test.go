package report_test

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"html"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldmarkhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/unreplay/unreplay/internal/repair/planfile"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/ui/words"
)

var update = flag.Bool("update", false, "rewrite docs/example")

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestExampleReport(t *testing.T) {
	example := must(filepath.Abs("../docs/example"))
	t.Chdir(t.TempDir())
	clitest.Run(t, "demo", "--save", "audit.json", "--now", "2026-10-15T09:00:00Z").Want(0)
	clitest.Run(t, "dedupe", "plan", "unreplay-demo/warehouse.duckdb", "--table", "user_interactions",
		"--history", "unreplay-demo/history.csv", "--plan-file", "plan.json", "--now", "2026-10-15T09:02:00Z").Want(0)
	clitest.Run(t, "dedupe", "apply", "plan.json", "--yes").Want(0)

	// The id is random, and the receipt has the real clock and the user's name.
	const id = "0123456789ab"
	plan := must(planfile.Decode(must(os.ReadFile("plan.json"))))
	plan.Receipts[0].At, plan.Receipts[0].By = plan.CreatedAt.Add(3*time.Minute), "demo"
	plan.ID, plan.SQL, plan.Quarantine = id, strings.ReplaceAll(plan.SQL, plan.ID, id), strings.ReplaceAll(plan.Quarantine, plan.ID, id)
	plan.SQL = regexp.MustCompile(`sha256:\w+`).ReplaceAllString(plan.SQL, "sha256:…") // The record's seal covers the id.
	writeFile(t, "plan.json", must(planfile.Encode(plan)))

	clitest.Run(t, "report", "audit.json", "plan.json", "--output", "incident.md").Want(0)
	clitest.Run(t, "report", "audit.json", "plan.json", "--format", "html", "--output", "incident.html").Want(0)
	for _, name := range []string{"incident.md", "incident.svg", "incident.html"} {
		got, kept := must(os.ReadFile(name)), filepath.Join(example, name)
		if *update {
			writeFile(t, kept, got)
		}
		if !bytes.Equal(got, must(os.ReadFile(kept))) {
			t.Errorf("docs/example/%s is out of date; run: go test ./report -run TestExampleReport -update", name)
		}
	}
}

// wantOnlyOurMarkup allows no element or attribute that could run a script or fetch anything.
func wantOnlyOurMarkup(t *testing.T, document string) {
	t.Helper()
	elements := strings.Fields("html head meta title style body div h1 h2 h3 p br span strong ul li table thead tbody tr th td " +
		"pre code details summary svg g path text")
	attributes := strings.Fields("lang charset http-equiv name content class role scope aria-label data-name " +
		"style viewBox font-family transform d x y")
	decoder := xml.NewDecoder(strings.NewReader(document))
	decoder.Strict, decoder.AutoClose = false, xml.HTMLAutoClose
	for token, err := decoder.Token(); !errors.Is(err, io.EOF); token, err = decoder.Token() {
		if start, ok := must(token, err).(xml.StartElement); ok {
			isStrange := func(a xml.Attr) bool { return !slices.Contains(attributes, a.Name.Local) }
			if !slices.Contains(elements, start.Name.Local) || slices.ContainsFunc(start.Attr, isStrange) {
				t.Errorf("the page has the element %v", start)
			}
		}
	}
	if found := regexp.MustCompile(`url\(|@import|\x1b|(?m)^\s*::`).FindString(document); found != "" || !strings.Contains(document, "<svg ") {
		t.Errorf("the page has %q, or no chart:\n%s", found, document)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const (
		key    = "id|`x` <script>a</script> *b* _c_ ~~d~~ [e](f) https://g.example www.h.example &amp; $i$ \\| ``` \x1b[2J\n::error::j\n# k"
		value  = "=1+1 secret|<img src=x>\n::error::`"
		source = "<b> `it's` ![x](y) $(touch z).csv"
		output = "a: b&amp; (c) #1%.md"
	)
	t.Chdir(t.TempDir())
	var data bytes.Buffer
	row := func(page string) []string { return []string{value, "2026-09-07 10:00:00", page} }
	if err := csv.NewWriter(&data).WriteAll([][]string{{key, "event_timestamp", "<i>"}, row("1"), row("1"), row("2")}); err != nil {
		t.Fatal(err)
	}
	writeFile(t, source, data.Bytes())
	keyFlag := `"` + key + `"`

	for _, samples := range []string{"0", "1"} {
		clitest.Run(t, "dedupe", "plan", source, "--key", keyFlag, "--cleaned-file", "clean.csv", "--samples", samples,
			"--format", "markdown", "--output", output).Want(0)
		markdown := must(os.ReadFile(output))
		if line := regexp.MustCompile(`(?m)^\s*::.*|.*\x1b.*`).Find(markdown); line != nil {
			t.Errorf("a terminal or a CI runner would obey %q", line)
		}
		var rendered strings.Builder
		renderer := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(goldmarkhtml.WithUnsafe()))
		if err := renderer.Convert(markdown, &rendered); err != nil {
			t.Fatal(err)
		}
		page := rendered.String()
		ours := strings.Fields("h1 h2 h3 p strong ul ol li table thead tbody tr th td pre code img details summary blockquote input")
		for _, tag := range regexp.MustCompile(`<(\w+)`).FindAllStringSubmatch(page, -1) {
			if !slices.Contains(ours, tag[1]) {
				t.Errorf("the report renders a %s element:\n%s", tag[1], page)
			}
		}
		text := html.UnescapeString(page)
		for _, want := range []string{"<h1>Incident report: " + source + "</h1>", "by key " + words.Plain(key) + "."} {
			if !strings.Contains(text, want) {
				t.Errorf("%q is not in:\n%s", want, text)
			}
		}
		asked := samples == "1"
		if strings.Contains(text, "secret") != asked || strings.Contains(text, "<td>"+words.Plain(value)+"</td>") != asked {
			t.Errorf("with --samples %s:\n%s", samples, text)
		}

		clitest.Run(t, "dedupe", "plan", source, "--key", keyFlag, "--cleaned-file", "clean.csv", "--samples", samples,
			"--format", "html", "--output", "report.html").Want(0)
		document := string(must(os.ReadFile("report.html")))
		wantOnlyOurMarkup(t, document)
		if read := html.UnescapeString(document); !strings.Contains(read, "<title>Incident report: "+source+"</title>") ||
			!strings.Contains(read, "by key "+words.Plain(key)+".") || strings.Contains(read, "secret") != asked {
			t.Errorf("with --samples %s:\n%s", samples, document)
		}

		images := regexp.MustCompile(`<img src="([^"]*)"`).FindAllStringSubmatch(page, -1)
		if len(images) != 1 {
			t.Fatalf("the images are %q", images)
		}
		var chart struct {
			Title string `xml:"title"`
		}
		svg := must(os.ReadFile(must(url.Parse(html.UnescapeString(images[0][1]))).Path))
		if err := xml.Unmarshal(svg, &chart); err != nil || !strings.Contains(chart.Title, source) || bytes.Contains(svg, []byte("secret")) {
			t.Errorf("the chart (%v) is:\n%s", err, svg)
		}

		commands := regexp.MustCompile(`language-sh">unreplay (.*)`).FindAllStringSubmatch(text, -1)
		args := must(exec.Command("bash", "-c", `printf '%s\0' `+commands[len(commands)-1][1]).Output())
		if want := fmt.Sprintf("audit\x00%s\x00--key\x00%s\x00", source, keyFlag); string(args) != want {
			t.Errorf("a shell reads the command as %q, want %q", args, want)
		}
	}
}
