package iceberg_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/iceberg/icebergtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func TestFileUnderTwoSpellingsIsLeftToExpiry(t *testing.T) {
	l := newLake(t)
	file := l.file("a 1 eu", "b 1 eu")
	l.add(file)
	respelled := file
	respelled.Scheme = "file:"
	l.add(respelled)
	l.run("dedupe plan", "--format", "sql").Want(4, "registered twice")
	l.makePlan().Want(0)
	l.do("apply").Want(0)
	check(os.Remove(file.Path)) // As expiry does, once no snapshot has one of the spellings.
	l.wantRows("a 1 eu", "b 1 eu")
	l.do("undo").Want(0)
	l.wantRows("a 1 eu", "a 1 eu", "b 1 eu", "b 1 eu")
}

func (l lake) head() int64 {
	metadata, _ := l.Metadata()
	id, err := metadata["current-snapshot-id"].(json.Number).Int64()
	check(err)
	return id
}

func (l lake) rollBack(to int64) {
	l.Update(fmt.Sprintf(`{"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": %d}`, to))
}

func (l lake) expire(ids ...int64) {
	for _, id := range ids {
		l.Update(fmt.Sprintf(`{"action": "remove-snapshots", "snapshot-ids": [%d]}`, id))
	}
}

func TestRollbackIsNoticedAfterExpiry(t *testing.T) {
	for _, version := range []int{1, 2} {
		l := newLake(t, formatVersion(version))
		before := l.add(l.file("a 1 eu", "a 1 eu"))
		l.makePlan().Want(0)
		l.do("apply").Want(0)
		repair := l.head()
		l.do("undo").Want(0)
		undo := l.head()
		l.rollBack(repair)
		l.expire(undo)
		l.do("undo").Want(4, "rolled back to before the plan's undo")
		l.do("validate").Want(1, "The undo does not hold")

		l.rollBack(before)
		l.run("dedupe plan", "--plan-file", l.plan+".2").Want(0)
		l.plan += ".2"
		l.do("apply").Want(0)
		second := l.head()
		l.rollBack(before)
		between := l.add(l.file("b 1 eu"))
		l.add(l.file("c 1 eu"))
		l.expire(before, repair, second, between)
		l.do("apply").Want(4, "rolled back to before the plan's apply", "plan again")
		l.do("undo").Want(4, "rolled back")
		l.do("validate").Want(1, "The repair does not hold", "1 copy")
		clitest.Run(t, "dedupe", "list", l.catalog.Source()).Want(0, "rolled back").Without("dedupe undo")
		l.wantRows("a 1 eu", "a 1 eu", "b 1 eu", "c 1 eu")
	}
}

func TestPurgeSparesFilesThatWereCherryPicked(t *testing.T) {
	l := replayedLake(t)
	l.do("apply").Want(0)
	held, _ := l.Entries("removed")
	path := strings.TrimPrefix(held[0].DataFile().FilePath(), "file://")
	picked := l.Commit(icebergtest.Change{Files: []icebergtest.File{{Path: path, Rows: 1}},
		Summary: map[string]string{"source-snapshot-id": fmt.Sprint(held[0].SnapshotID())}})
	l.Commit(icebergtest.Change{Files: []icebergtest.File{l.file("a 1 eu", "a 1 eu", "b 1 eu", "c 9 eu")}, Replaces: true})
	l.do("purge").Want(0)
	l.rollBack(picked)
	l.wantRows("a 1 eu", "a 1 eu", "b 1 eu", "c 9 eu")
}

func TestUndoOfAnUpgradedTableNamesTheQuarantine(t *testing.T) {
	l := replayedLake(t)
	l.do("apply").Want(0)
	l.Update(`{"action": "upgrade-format-version", "format-version": 3}`)
	l.do("undo").Want(4, "restore the rows from the quarantine db.removed")
}
