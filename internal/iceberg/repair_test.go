package iceberg_test

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	format "github.com/apache/iceberg-go"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/iceberg/icebergtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func replayedLake(t *testing.T) lake {
	l := newLake(t)
	l.add(l.file("a 1 eu", "b 1 eu"))
	l.add(l.file("a 1 eu", "c 9 eu"))
	l.makePlan().Want(0, "streaming-skip-overwrite-snapshots")
	return l
}

func TestRepairRespectsDeletesAndChangedSpecs(t *testing.T) {
	l := newLake(t, byRegion)
	l.add(l.file("a 1 eu", "b 2 eu"))
	replay := l.file("x 1 eu", "a 1 eu", "y 1 eu", "b 2 eu", "c 20 eu")
	l.add(replay)
	l.add(l.positionDeletes(replay, 0), l.keyDeletes("y", "eu"))
	l.makePlan().Want(0)
	l.do("apply").Want(0)
	l.wantRows("a 1 eu", "b 2 eu", "c 20 eu")
	entries, _ := l.Entries("main")
	day := time.Date(2026, time.September, 20, 10, 0, 0, 0, time.UTC).UnixMicro()
	same(t, "the new file's lower bound", binary.LittleEndian.Uint64(entries[0].DataFile().LowerBoundValues()[2]), day)

	l.Update(`{"action": "add-spec", "spec": {"spec-id": 1,
		"fields": [{"source-id": 2, "field-id": 1001, "name": "day", "transform": "day"}]}}`,
		`{"action": "set-default-spec", "spec-id": -1}`)
	later := l.file("d 3 eu")
	later.Partition = map[int]any{1001: format.Date(20699)}
	l.add(later)
	l.do("undo").Want(0)
	l.wantRows("a 1 eu", "a 1 eu", "b 2 eu", "b 2 eu", "c 20 eu", "d 3 eu")
	entries, _ = l.Entries("main")
	one, other := int(entries[0].DataFile().Partition()[1001].(format.Date)), int(entries[1].DataFile().Partition()[1001].(format.Date))
	same(t, "the restored partitions", []int{min(one, other), max(one, other)}, "[20697 20698]")
}

func TestFileRegisteredTwiceIsNeverMarkedDeleted(t *testing.T) {
	for _, version := range []int{1, 2} {
		l := newLake(t, formatVersion(version))
		whole, withKeyless := l.file("a 1 eu", "b 1 eu"), l.file("c 1 eu", "- 1 eu")
		l.add(whole, withKeyless)
		l.add(whole, withKeyless, whole)
		l.makePlan().Want(0)
		l.do("apply").Want(0)
		l.wantRows("- 1 eu", "- 1 eu", "a 1 eu", "b 1 eu", "c 1 eu")
		entries, _ := l.Entries("main")
		for _, entry := range entries {
			same(t, "whether "+entry.DataFile().FilePath()+" is marked deleted", entry.Status() == format.EntryStatusDELETED, false)
		}
		l.do("undo").Want(0)
		same(t, "the rows after the undo", l.audit().Totals.Rows, 10)
	}
}

func TestTableThatMovesIsProvedAgain(t *testing.T) {
	l := replayedLake(t)
	commits := 0
	l.catalog.Intercept(func(apply func() int) int {
		if commits++; commits == 1 {
			l.add(l.file("d 1 eu"), l.keyDeletes("c", "eu"))
		}
		return apply()
	})
	l.do("apply").Want(0)
	l.wantRows("a 1 eu", "b 1 eu", "d 1 eu")
	same(t, "the commits sent, and the files of the one that was made", []int{commits, len(l.ownFiles())}, "[2 5]")

	// Here the original goes, so that the planned copy is the event's last row.
	l = newLake(t)
	first := l.file("a 1 eu")
	l.add(first, l.file("a 1 eu"))
	l.makePlan().Want(0)
	l.catalog.Intercept(func(apply func() int) int {
		l.add(l.positionDeletes(first, 0))
		return apply()
	})
	l.do("apply").Want(4, "no longer the planned ones")
	l.wantRows("a 1 eu")
	same(t, "the files left", l.ownFiles(), "[]")

	l = replayedLake(t)
	l.catalog.Intercept(func(apply func() int) int {
		l.add(l.keyDeletes("z", "eu"))
		return apply()
	})
	l.do("apply").Want(3, "pause its writers")
}

func TestChangeFollowsAppends(t *testing.T) {
	for _, version := range []int{1, 2} {
		l := newLake(t, formatVersion(version))
		twice := l.file("a 1 eu")
		l.add(twice, twice, l.file("a 1 eu", "b 1 eu"))
		l.makePlan().Want(0)
		commits, dataFiles := 0, map[string]bool{}
		l.catalog.Intercept(func(apply func() int) int {
			for _, name := range l.ownFiles() {
				if strings.HasPrefix(name, "data/") {
					dataFiles[name] = true
				}
			}
			if commits++; commits%8 != 0 {
				l.add(l.file(fmt.Sprintf("new%d 2 eu", commits)))
			}
			return apply()
		})
		l.do("apply").Want(0, "Removed 2 rows")
		same(t, "the data files ever written, and the files left", []int{len(dataFiles), len(l.ownFiles())}, "[3 8]")
		l.wantValues("concat(count(*) FILTER (event_id = 'a'), ' of ', count(*))", "1 of 9")
		l.do("validate").Want(0)
		l.do("undo").Want(0)
		l.wantValues("concat(count(*) FILTER (event_id = 'a'), ' of ', count(*))", "3 of 18")
	}

	// A file that is registered again meanwhile is no append, and neither is a commit that takes the original away.
	for _, replaces := range []bool{false, true} {
		l := newLake(t)
		replay := l.file("a 1 eu")
		l.add(l.file("a 1 eu"))
		l.add(replay)
		l.makePlan().Want(0)
		l.catalog.Intercept(func(apply func() int) int {
			l.Commit(icebergtest.Change{Files: []icebergtest.File{replay}, Replaces: replaces})
			return apply()
		})
		l.do("apply").Want(4, "no longer the planned ones")
	}
}

func TestUnclearAnswersToACommit(t *testing.T) {
	for name, answer := range map[string]func(apply func() int) int{
		"no reply":            func(apply func() int) int { apply(); return 0 },
		"a gateway's timeout": func(apply func() int) int { apply(); return http.StatusGatewayTimeout },
		"sent twice":          func(apply func() int) int { apply(); return apply() },
	} {
		l := replayedLake(t)
		l.catalog.Intercept(answer)
		t.Log(name)
		l.do("apply").Want(0, "Removed 1 row")
		l.do("undo").Want(0, "Put 1 row back")
	}

	l := replayedLake(t)
	var pending []func() int
	l.catalog.Intercept(func(apply func() int) int {
		pending = append(pending, apply)
		return http.StatusServiceUnavailable
	})
	l.do("apply").Want(3, "not confirmed", "dedupe validate")
	same(t, "the commits sent, and the late one's status", []int{len(pending), pending[0]()}, "[1 200]")
	l.do("validate").Want(0)

	l.catalog.Intercept(func(func() int) int { return http.StatusForbidden })
	files := len(l.ownFiles())
	l.do("undo").Want(3, "the commit was not made", "403")
	same(t, "the files after a refused commit", len(l.ownFiles()), files)
}

func TestQuarantineIsATag(t *testing.T) {
	l := replayedLake(t)
	entries, _ := l.Entries("main")
	check(os.Chmod(strings.TrimPrefix(entries[0].DataFile().FilePath(), "file://"), 0o640))
	before := entries[0].SnapshotID()
	l.do("apply").Want(0)
	held, _ := l.Entries("removed")
	path := strings.TrimPrefix(held[0].DataFile().FilePath(), "file://")
	info, err := os.Stat(path)
	check(err)
	same(t, "the quarantine's permissions", info.Mode(), "-rw-r-----")
	clitest.Run(t, "dedupe", "list", l.catalog.Source()).Want(0, "APPLIED", "1 row from db.events")

	l.rollBack(before)
	l.do("undo").Want(4, "rolled back")
	l.evolve(append(eventFields[:3:3], "4 more int")...)
	l.do("purge").Want(0)
	_, err = os.Stat(path)
	_, hasTag := l.Entries("removed")
	same(t, "whether the file is gone, and the tag there", []bool{os.IsNotExist(err), hasTag}, "[true false]")
	l.run("dedupe plan", "--quarantine-table", "main", "--format", "sql").Want(4, "is taken")
}

func TestRefusalsGiveSparksSQL(t *testing.T) {
	l := newLake(t, formatVersion(3))
	l.add(l.file("a 1 eu", "a 1 eu"))
	l.makePlan("--from", "2026-09-01", "--tz", "Asia/Tokyo").Want(4, "lineage", "MERGE INTO `db`.`events`",
		">= TIMESTAMP '2026-08-31T15:00:00Z'")
	l.makePlan("--diff-column", "region", "--arrival-column", "event_timestamp").Want(4, "change stream").Without("MERGE")

	l = replayedLake(t)
	l.run("dedupe plan", "--format", "sql").Want(0, "MERGE INTO")
	db, err := duckdb.Iceberg{MostRows: 3}.OpenTable(t.Context(), audit.Origin{Source: l.catalog.Source(), Table: "db.events"})
	check(err)
	defer db.Close()
	err = db.CheckRepair(t.Context())
	if fault.KindOf(err) != fault.Refused || !strings.Contains(err.Error(), "one machine serves up to 3 rows") {
		t.Errorf("got error %v, want a refusal for the table's size", err)
	}
}
