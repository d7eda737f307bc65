//go:build unix

package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// withUnreadFile makes a folder of one CSV file, and of one of a kind that is not read.
func withUnreadFile(t *testing.T, text string) string {
	folder := filepath.Dir(clitest.Write(t, "part-0.csv", text))
	check(t, os.WriteFile(filepath.Join(folder, "part-1.avro"), []byte(text), 0o600))
	return folder
}

func TestOffsetsBesideAnUnreadFileAreNotClean(t *testing.T) {
	t.Parallel()
	result := findHoles(t, []string{withUnreadFile(t, "offset\n1\n2\n"), "--sequence-column", "offset"})
	wantHoles(t, result.Want(0, "part-1.avro", "with no --grace"), "0 unread_files")
}

func TestAdviceOnMissingKeysWarnsOfWhatWouldWriteCopies(t *testing.T) {
	t.Parallel()
	const header, first, last = "event_id,event_timestamp,state\n", "a,2026-09-01T10:00:00Z,paid\n", "c,2026-09-01T12:00:00Z,paid\n"
	const unseen, unsent = "after all", "loaded by hand and then arrives"
	file := func(text string) string { return clitest.Write(t, "events.csv", text) }
	whole := file(header + first + "b,2026-09-01T11:00:00Z,paid\n" + last)
	compare := func(ours, theirs string, flags ...string) clitest.Result {
		return findHoles(t, []string{ours, "--against", theirs}, flags...)
	}
	lacking := header + first + last
	compare(file(lacking), whole).Want(1).Without(unseen, unsent)
	compare(withUnreadFile(t, lacking), whole).Want(1, unseen+", in a file that was not read")
	compare(file(lacking+",2026-09-01T11:00:00Z,paid\n"), whole).Want(1, unseen+", in the 1 row with no key")
	compare(file(lacking+"b,2026-09-01T11:00:00Z,open\n"), whole, "--where", "state = 'paid'").Want(1, unseen+", in rows that --where")
	compare(file(header+first), whole).Want(1, "only behind", unsent)
	compare(file(lacking), file("event_id\na\nb\nc\n")).Want(1, "get no --grace", unsent)
	clitest.Run(t, "audit", "missing", file("event_id\na\n"), "--against", file("event_id\na\nb\n"), "--format", "markdown").
		Want(1, "could not be found in this table. No time column was named")
	compare(file("id,on\n1,t\n"), file("id,on\n1,true\n"), "--key", "id,on").Want(1, "differs only in spelling")
}

func TestAuditKnowsABarePartitionAndOffset(t *testing.T) {
	t.Parallel()
	var rows string
	for n := range 30 {
		rows += fmt.Sprintf("e%d,2026-09-01T10:%02[1]d:00Z,%d,%d\n", n%27, n%2, n/2)
	}
	resent := clitest.Write(t, "events.csv", "event_id,created_at,partition,offset\n"+rows)
	clitest.Run(t, "audit", resent).Want(1, "--delivery-columns partition,offset",
		"audit missing finds its holes with --sequence-column offset --sequence-by partition")
	clitest.Run(t, "audit", resent, "--delivery-columns", "partition,offset", "--sequence-column", "offset", "--sequence-by", "partition").
		Want(1, "3 copies").Without("were not looked for")
	// Equal blocks of one file are no copies.
	blocks := clitest.Write(t, "blocks.csv", "file_id,created_at,partition,offset\n"+rows)
	clitest.Run(t, "audit", blocks, "--key", "file_id").Want(1).Without("--delivery-columns")
}
