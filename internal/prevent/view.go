package prevent

import "context"

func (t Table) view(ctx context.Context, request Request) (d draft, err error) {
	name, err := t.otherName(ctx, "--name", request.Name, "_deduped")
	if err != nil {
		return d, err
	}
	other, isTaken, err := t.DB.Lookup(ctx, name)
	if err != nil {
		return d, err
	}
	if isTaken {
		d.warnings = []string{other.Label + " already exists, so this will fail. Drop it first, or give another --name."}
	}
	d.sql = t.Source.DedupedView(name)
	d.notes = []string{
		"A view of " + t.Source.Label + " with no copies: the rows that a repair would leave. The table is not changed.",
		t.definition() + " Rows with no key all stay, and so does each payload of a conflict.",
		"Each query of it compares the rows again, so it is slower than the table. Make it again when the table gains a column. " +
			"Check who may read it, as it does not take on the grants of the table.",
	}
	if t.isBilled() {
		d.notes = append(d.notes, "A query of it is billed for every column, and perhaps every partition, so price one with a dry run.")
	}
	return d, nil
}
