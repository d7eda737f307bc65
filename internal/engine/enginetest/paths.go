package enginetest

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// Stored is a table or a file that the program is run on.
type Stored struct {
	// Source is the arguments that name it, and Flags go with every command.
	Source, Flags []string
	// CleanedFile is where a repair of a file writes. It is empty for a table.
	CleanedFile string
}

func (s Stored) run(t *testing.T, args ...string) clitest.Result {
	t.Helper()
	return clitest.Run(t, slices.Concat(args, s.Flags, []string{"--now", "2026-10-01"})...)
}

// Audit runs an audit with the flags, and prints JSON.
func (s Stored) Audit(t *testing.T, flags ...string) clitest.Result {
	t.Helper()
	return s.run(t, slices.Concat([]string{"audit", "--format", "json", "--fail-on", "never"}, s.Source, flags)...)
}

// Want audits with the flags, and compares the counts.
func (s Stored) Want(t *testing.T, counts string, flags ...string) audit.Table {
	t.Helper()
	table := s.Audit(t, flags...).Want(0).Table()
	n := table.Totals
	got := fmt.Sprintf("rows %d, keyless %d, copies %d, conflicts %d", n.Rows, n.KeylessRows, n.Copies, n.ConflictingKeys)
	same(t, fmt.Sprint(flags), got, counts)
	return table
}

// Repair plans, applies and validates a repair, calls check on the result, and then undoes and purges it.
func (s Stored) Repair(t *testing.T, removed int64, check func(repaired Stored), flags ...string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "plan.json")
	args := slices.Concat([]string{"dedupe", "plan", "--format", "json", "--plan-file", file}, s.Source, flags)
	repaired := s
	if s.CleanedFile != "" {
		args = append(args, "--cleaned-file", s.CleanedFile)
		repaired.Source = []string{s.CleanedFile}
	}
	same(t, "rows to remove", clitest.Decode[dedupe.Plan](s.run(t, args...).Want(0)).Removal.Rows, removed)
	s.run(t, "dedupe", "apply", file, "--yes").Want(0)
	s.run(t, "dedupe", "validate", file).Want(0)
	check(repaired)
	s.run(t, "dedupe", "undo", file, "--yes").Want(0)
	if s.CleanedFile == "" {
		s.run(t, "dedupe", "purge", file, "--yes").Want(0)
	}
}

// Documents is one way in which an engine holds JSON.
type Documents struct {
	// Store makes a table with a row for each text, and no other column than the holder.
	Store func(t *testing.T, texts []string) Stored
	// Path leads to the JSON.
	Path string
	// AnyText is set if the text need not be JSON, and Verbatim if it is kept as it was written.
	AnyText, Verbatim bool
	// Rounds is set if long decimals are rounded as they are stored.
	Rounds bool
}

// flags spells @ as the path to the JSON.
func (d Documents) flags(line string) []string {
	return strings.Fields(strings.ReplaceAll(line, "@", d.Path))
}

// RunDocuments tests paths into JSON.
func RunDocuments(t *testing.T, d Documents) {
	t.Helper()
	t.Run("keys", func(t *testing.T) { testMemberKeys(t, d) })
	t.Run("only delivery members are set aside", func(t *testing.T) { testDeliveryMembers(t, d) })
	t.Run("odd names", func(t *testing.T) { testOddMembers(t, d) })
}

func testMemberKeys(t *testing.T, d Documents) {
	holder, _, _ := strings.Cut(d.Path, ".")
	texts := []string{`{"o":{"id":"a"}}`, `{"o":{"id":"a"}}`, `{"o":{"id":"A"}}`, `{"o":{"id":7}}`, `{"o":{"id":"7"}}`}
	keyless := []string{`{"o":{"id":null}}`, `{"o":{"id":""}}`, `{"o":{}}`, `{"o":3}`, `{"id":"a"}`, `[1]`, `null`}
	if d.AnyText {
		keyless = append(keyless, ``, `oops`, `{"o":{"id":"a"}`, `{"o":{"id":"a"},2}`, `{"o":{"id":"a"]}`, `{"o":{"id":"a"}} x`)
	}
	stored := d.Store(t, slices.Concat(texts, keyless, keyless))
	counts := fmt.Sprintf("rows %d, keyless %d, copies 1, conflicts 1", len(texts)+2*len(keyless), 2*len(keyless))
	table := stored.Want(t, counts, d.flags("--key @.o.id")...)
	same(t, "differing columns", table.DifferingColumns, map[string]int64{holder: 1})
	stored.Audit(t, d.flags("--key @.o.id,@.o.ID")...).Want(2, "has a value at")
	stored.Audit(t, d.flags("--key @.o.id --delivery-columns @.sent")...).Want(2, "has a value at")
	stored.Audit(t, d.flags("--key @.o --delivery-columns @.o.id")...).Want(2, "both part of the key")
}

func testDeliveryMembers(t *testing.T, d Documents) {
	copies := [][2]string{
		{`"m":{"at":1}`, `"m":{"at":"x\"},"}`},
		{`"m":{"at":1, "v":2}`, `"m":{"v":2}`},
		{`"m":{"v":[{"at":1}],"at":{"a":[1,{}]},"w":1}`, `"m":{"v":[{"at":1}],"at":null,"w":1}`},
		{`"try":1,"m":{"at":1.5e3}`, `"m":{"at":true},"try":2`},
	}
	conflicts := [][2]string{
		{`"m":{"at":1,"v":null}`, `"m":{"at":2}`},
		{`"at":1,"m":{}`, `"at":2,"m":{}`},
		{`"m":{"v":{"at":1}}`, `"m":{"v":{"at":2}}`},
		{`"v":{"m":{"at":1}}`, `"v":{"m":{"at":2}}`},
		{`"m":[{"at":1}]`, `"m":[{"at":2}]`},
		{`"m":{"v\"at":1}`, `"m":{"v\"at":2}`},
		{`"m":{"v":",\"at\":1"}`, `"m":{"v":",\"at\":2"}`},
	}
	if !d.Rounds {
		conflicts = append(conflicts, [2]string{`"try":1,"v":1.00000000000000000001`, `"try":2,"v":1.00000000000000000002`})
	}
	if d.Verbatim {
		conflicts = append(conflicts, [2]string{`"v":1,"v":3,"try":1`, `"v":2,"v":3,"try":2`})
		copies = append(copies, [2]string{`"v":"\u0000","try":1`, `"v":"\u0000","try":2`})
	}
	var texts []string
	for id, pair := range slices.Concat(copies, conflicts) {
		texts = append(texts, fmt.Sprintf(`{"id":%d,%s}`, id, pair[0]), fmt.Sprintf(`{"id":%d,%s}`, id, pair[1]))
	}
	stored := d.Store(t, texts)
	rule := d.flags("--key @.id --delivery-columns @.m.at,@.try")
	const counts = "rows %d, keyless 0, copies %d, conflicts %d"
	stored.Repair(t, int64(len(copies)), func(repaired Stored) {
		repaired.Want(t, fmt.Sprintf(counts, len(texts)-len(copies), 0, len(conflicts)), d.flags("--key @.id")...)
	}, rule...)
	stored.Want(t, fmt.Sprintf(counts, len(texts), len(copies), len(conflicts)), rule...)
}

// RunMemberTimes tests a time and an arrival inside a delivery member, and a measure. Its SQL is slow to plan.
func RunMemberTimes(t *testing.T, d Documents) {
	t.Helper()
	stored := d.Store(t, []string{
		`{"id":"a","sum":"1,000.5","m":{"at":"2026-09-08T10:00:00Z","n":10}}`,
		`{"id":"a","sum":"1,000.5","m":{"at":"2026-09-07T10:00:00Z","n":9}}`,
		`{"id":"b","sum":2,"m":{"at":"2026-09-08T11:00:00Z","n":11}}`,
	})
	rule := d.flags("--key @.id --time-column @.m.at --delivery-columns @.m --arrival-column @.m.n --from 2026-09-08")
	table := stored.Want(t, "rows 2, keyless 0, copies 1, conflicts 0", append(rule, "--measure", d.Path+".sum")...)
	same(t, "sums", table.Measures[d.Path+".sum"], "{1002.5 2}")
	stored.Repair(t, 1, func(repaired Stored) {
		repaired.Want(t, "rows 1, keyless 0, copies 0, conflicts 0", d.flags("--key @.id --time-column @.m.at --to 2026-09-07")...)
	}, rule...)
}

func testOddMembers(t *testing.T, d Documents) {
	const key, delivery = `it's a/b~$%s`, `é(\)?`
	stored := d.Store(t, []string{
		`{"it's a/b~$%s":1,"é(\\)?":1,"\"":"2026-09-07"}`,
		`{"it's a/b~$%s":1,"\u00E9(\\)?":2,"\"":"2026-09-07"}`,
	})
	table := stored.Want(t, "rows 2, keyless 0, copies 1, conflicts 0",
		"--key", d.Path+"."+key, "--delivery-columns", d.Path+"."+delivery, "--time-column", d.Path+`."`)
	same(t, "undated rows", table.Totals.UndatedRows, 0)
}

// RunStructs tests paths into structs, and patterns. The table has the columns _load_a, _load_id and msg,
// a struct of id, at, tag and meta, which is a struct of try and host. Its rows are StructRows.
func RunStructs(t *testing.T, stored Stored) {
	t.Helper()
	rule := []string{"--all", "--key", "MSG.id", "--time-column", "msg.at", "--delivery-columns", "_LOAD_*,msg.meta.try,_absent_*"}
	table := stored.Want(t, "rows 8, keyless 2, copies 1, conflicts 2", rule...)
	same(t, "the rule", fmt.Sprint(table.Key, table.DeliveryColumns), "[msg.id] [_load_a _load_id msg.meta.try]")
	same(t, "differing columns", table.DifferingColumns, map[string]int64{"msg": 2})
	stored.Audit(t, rule...).Want(0, "The pattern _absent_* in --delivery-columns matches no column")
	stored.Repair(t, 1, func(repaired Stored) {
		repaired.Want(t, "rows 7, keyless 2, copies 0, conflicts 2", rule...)
	}, rule...)

	for pattern, want := range map[string]string{
		"msg.meta.*": "[msg.meta]",
		"*":          "[_load_a]",
	} {
		got := stored.Audit(t, "--key", "_load_id,msg.id", "--time-column", "msg.at", "--delivery-columns", pattern)
		same(t, pattern, got.Want(0).Table().DeliveryColumns, want)
	}
	stored.Want(t, "rows 8, keyless 4, copies 0, conflicts 0", "--key", "msg.meta")
	stored.Audit(t, "--key", "msg.id", "--delivery-columns", "msg.*").Want(2, "holds the key")
	stored.Audit(t, "--key", "msg.idd").Want(2, "Did you mean", "msg.id")
	stored.Audit(t, "--key", "_load_a.id").Want(2, "a path leads only into")
}

// StructRows spells the rows of RunStructs' table, given formats for a msg and a meta.
// The key a has a copy, b differs in its host, and c in whether it has a meta at all.
func StructRows(msg, meta string) string {
	rows := []string{
		fmt.Sprintf(msg, "'a'", fmt.Sprintf(meta, "1", "'h'")),
		fmt.Sprintf(msg, "'a'", fmt.Sprintf(meta, "2", "'h'")),
		fmt.Sprintf(msg, "'b'", fmt.Sprintf(meta, "3", "'h'")),
		fmt.Sprintf(msg, "'b'", fmt.Sprintf(meta, "4", "'H'")),
		fmt.Sprintf(msg, "'c'", fmt.Sprintf(meta, "NULL", "NULL")),
		fmt.Sprintf(msg, "'c'", "NULL"),
		"NULL",
		"NULL",
	}
	for i, row := range rows {
		rows[i] = fmt.Sprintf("(%d, %[1]d, %s)", i, row)
	}
	return strings.Join(rows, ", ")
}

// RunJSONKey tests a column of the engine's JSON type as the key itself.
func RunJSONKey(t *testing.T, d Documents) {
	t.Helper()
	stored := d.Store(t, []string{`{"id":1}`, `{"id":1}`, `7`, `"7"`, `"null"`, `"null"`, `null`, `null`, `""`, `""`})
	stored.Repair(t, 2, func(repaired Stored) {
		repaired.Want(t, "rows 8, keyless 4, copies 0, conflicts 0", "--key", d.Path)
	}, "--key", d.Path)
}
