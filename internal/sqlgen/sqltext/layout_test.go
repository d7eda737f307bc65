package sqltext

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	standard = Syntax{BlockQuote: "$unreplay$"}
	google   = Syntax{Google: true}
)

// filler is what a careless line breaker would take for SQL, and is too long for a line.
var filler = strings.Repeat("a,  b ( FROM -- x; AND ] /* # ", 5)

func TestQuotedTextStaysWhole(t *testing.T) {
	for syntax, texts := range map[Syntax][]string{
		standard: {
			`'it''s …'`, `'ends in \'`, `E'it\'s …\\'`, `e'a''\' …'`, `t."a""… '"`, "\"line\n\n  … \r\n\"", "'line;\n  …'",
			`$$ ' … $$`, `$x$ $$ … $unreplay$ $x$`, "'joined …'\n  'by a line end'", `'not joined …' 'by a space'`,
			`/* a /* nested */ ' , */`, `a$b$`, "`", `U&"…"`, `x->>'…'`,
		},
		google: {
			`'it\'s …\\'`, `"a \" ' …"`, "t.`a\\` ' …`", `r'\d …'`, "'''a ' \n …'''", `"""a " …"""`, `''`, `/* /* ' , */`, `$$`,
		},
	} {
		for _, text := range texts {
			text = strings.ReplaceAll(text, "…", filler)
			want := []string{"SELECT", "f", "(", text, ",", text, ")", "AS", "x", "FROM", "t", "WHERE", text, "AND", "y", ";"}
			sql := "SELECT f(" + text + ", " + text + ") AS x -- it's \"a\n FROM t WHERE " + text + " AND y;"
			for _, each := range []string{sql, syntax.LayOut(sql)} {
				if got := syntax.Words(each); !slices.Equal(got, want) || strings.Count(each, text) != 3 {
					t.Errorf("got the tokens %q from\n%s", got, each)
				}
			}
		}
	}
}

func TestLayOut(t *testing.T) {
	const sql = `-- First.

DO $unreplay$ BEGIN
SET a = 1; SET b = 2;

-- Then.
WITH ranked AS (SELECT c.*, -- Why.
ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST) AS appearance FROM c)
DELETE FROM t WHERE day BETWEEN 20710 AND 20712 AND a IS DISTINCT FROM b AND id IN (SELECT id FROM ranked WHERE appearance > 1);
END $unreplay$;`
	const want = `-- First.

DO $unreplay$ BEGIN
SET a = 1;
SET b = 2;

-- Then.
WITH ranked AS (
  SELECT
    c.*,
    -- Why.
    ROW_NUMBER() OVER (
      PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST
    ) AS appearance
  FROM c
)
DELETE FROM t
WHERE day BETWEEN 20710 AND 20712
  AND a IS DISTINCT FROM b
  AND id IN (SELECT id FROM ranked WHERE appearance > 1);
END $unreplay$;
`
	if got := standard.LayOut(sql); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestALongCommentStaysAComment(t *testing.T) {
	got := standard.LayOut("-- " + strings.Repeat("DROP TABLE t; ", 30) + "\nSELECT 1;")
	if strings.Count(got, "DROP") != 30 || strings.Count(got, "\n") < 5 || !slices.Equal(standard.Words(got), []string{"SELECT", "1", ";"}) {
		t.Errorf("got\n%s", got)
	}
}

func wantSameTokens(t *testing.T, syntax Syntax, sql string) {
	t.Helper()
	laidOut := syntax.LayOut(sql)
	if !slices.Equal(syntax.Words(laidOut), syntax.Words(sql)) {
		t.Errorf("the tokens of %q changed:\n%s", sql, laidOut)
	}
}

func TestEveryStatementThatIsSentKeepsItsTokens(t *testing.T) {
	paths, _ := filepath.Glob("../../../testdata/golden/*.sql")
	if len(paths) == 0 {
		t.Fatal("there is no golden SQL")
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		wantSameTokens(t, Syntax{Google: strings.Contains(path, "bigquery")}, string(text))
	}
}
