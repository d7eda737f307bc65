//go:build unix && heavy

package faults

import "slices"

// replacedByOthers points the plan at a table or file of the same name and columns, with other rows and as many copies.
func replacedByOthers(t *trial) ending {
	t.store.replace(newRows(t.random, "other"))
	was := t.store.read(t.quarantine())
	t.run(t.action(), exitRefused)
	t.wantStill(was)
	// A cleaned file is still what it was, whatever has become of its source.
	if !t.engine.isFile() || t.action() == apply {
		t.run(validate, exitFindings)
	}
	return refused
}

func (t *trial) wantStill(was contents) {
	t.Helper()
	found := t.store.read(t.quarantine())
	if wrong := difference(found.table, was.table) + difference(found.quarantine, was.quarantine); wrong != "" {
		t.Fatalf("a refused %s changed the rows: %s", t.action(), wrong)
	}
}

// replacedAtAStep rebuilds the table with the same rows, as a migration does. No checksum tells the two apart.
func replacedAtAStep(t *trial) ending {
	run := t.startHeld()
	var copied []row
	var err error
	done := make(chan struct{})
	t.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		copied, err = queryPostgres(t.Context(), t.postgres.writer,
			"LOCK TABLE "+postgresTable+"; CREATE TEMP TABLE old AS TABLE "+postgresTable+"; "+
				t.postgres.createSQL()+"; INSERT INTO "+postgresTable+" TABLE old RETURNING "+asText)
	}()
	t.postgres.blocks(done, 1)
	r := run.release(exitOK, exitUnfinished, exitRefused)
	<-done
	t.must(err)

	found := t.reconcile()
	end := t.want(t.judge(found, r), committed, yielded, refused)
	if wrong := difference(found.table, copied); wrong != "" {
		t.Fatalf("%s changed the table that replaced the plan's: %s", t.action(), wrong)
	}
	if verdict := t.run(validate, exitFindings); !slices.Contains([]string{"not_applied", "undone"}, verdict.State) {
		t.Fatalf("%s\nThe plan was never applied to this table", verdict)
	}
	if end != committed {
		t.run(t.action(), exitRefused)
		t.wantStill(found)
	}
	return end
}
