package duckdb_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func TestPatternsLeaveColumnsOutOfThePayload(t *testing.T) {
	late := strings.Repeat(`{"id":1,"_a":1}`+"\n", 30_000)
	for _, test := range []struct{ file, content, key, patterns, compared string }{
		{"a.csv", "_id,_A,_at,x\n1,2,3,4\n", "_id", "_*", "_id _at x"},
		{"a.csv", "id,_*,_a\n1,2,3\n", "id", "_*", "id _a"},
		{"a.csv", "m,n\n" + `"{""id"":1,""try"":2}",3` + "\n", "m.id", "m.*", "m n m.id"},
		{"a.jsonl", late + `{"id":1,"_b":1,"x":1}`, "id", "_*", "id x"},
		{"a.jsonl", late + `{"id":1,"_*":1}`, "id", "_*", "id _a"},
		{"a.jsonl", `{"m":{"o":{"id":1},"try":2},"more":1}`, "m.o.id", "m.*,m*", "m m.o.id"},
	} {
		origin := audit.Origin{Source: clitest.Write(t, test.file, test.content)}
		rule := audit.Rule{Key: []string{test.key}, TimeColumn: "_at", TZ: "UTC"}
		rule.DeliveryColumns = strings.Split(test.patterns, ",")
		files, err := duckdb.Engine{}.OpenFiles(t.Context(), origin, rule, true)
		if err != nil {
			t.Fatal(err)
		}
		var compared []string
		for _, part := range files.Table().StagedText.Parts {
			compared = append(compared, part.Name)
		}
		rows, err := engine.SelectOne[int64](t.Context(), files, "SELECT COUNT(*) FROM "+files.Table().From+" WHERE payload LIKE '%try%'")
		if err != nil || rows != 0 || strings.Join(compared, " ") != test.compared {
			t.Errorf("%s: compares %q, %v hold the member (%v); want %s", test.patterns, compared, rows, err, test.compared)
		}
		_ = files.Close()
	}
}

func TestAnAppendDuringApplyIsNoFailedProof(t *testing.T) {
	path := clitest.Write(t, "a.csv", "id,x\n1,2\n")
	rule := audit.Rule{Key: []string{"id"}, TZ: "UTC"}
	files, err := duckdb.Engine{}.OpenFiles(t.Context(), audit.Origin{Source: path}, rule, true)
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	if _, err := files.Query(t.Context(), "CREATE TABLE "+sqlgen.RemovalTable+" (row_id BIGINT)"); err != nil {
		t.Fatal(err)
	}
	for _, appended := range []string{"3,4\n", "half a line"} {
		if err := os.WriteFile(path, []byte("id,x\n1,2\n"+appended), 0o600); err != nil {
			t.Fatal(err)
		}
		err := files.WriteSurvivors(t.Context(), filepath.Join(t.TempDir(), "out.csv"))
		if fault.KindOf(err) != fault.Unfinished || !strings.Contains(fmt.Sprint(err), "is being written to") {
			t.Errorf("after %q: got %v", appended, err)
		}
	}
}

func TestAViewReadsTheKeysAsTheAuditDoes(t *testing.T) {
	for _, test := range []struct {
		file, content, key string
		origin             audit.Origin
	}{
		{"a.csv", "a,\"x\n\\N,y\n", "c1", audit.Origin{NoHeader: true, Quote: "none"}},
		{"a.csv", "d,n\n" + `"{\"id\":\"a\"}",1` + "\nplain,2\n", "d.id", audit.Origin{Escape: `\`}},
		{"a.json", `{"r":[{"d":{"id":"a"}},{"d":{"id":"NULL"}}]}`, "d.id", audit.Origin{Records: "r"}},
	} {
		test.origin.Source = clitest.Write(t, test.file, test.content)
		files, err := duckdb.Engine{}.OpenFiles(t.Context(), test.origin, audit.Rule{Key: []string{test.key}, TZ: "UTC"}, false)
		if err != nil {
			t.Fatal(err)
		}
		query := fmt.Sprintf("SELECT COUNT(*), string_agg(%q) FROM %s", test.key, files.Table().Readable)
		rows, err := files.Query(t.Context(), query)
		if err != nil || fmt.Sprint(rows) != "[[2 a]]" {
			t.Errorf("%q: got %v and %v", test.content, rows, err)
		}
		_ = files.Close()
	}
}
