package sqlgen

import "fmt"

// fileData describes the repair of files. A cleaned file is written whole, so it is measured whole.
func (r Repair) fileData(cleaned *Source) scriptData {
	s := r.Source
	removed := s.At(fmt.Sprintf("(SELECT * FROM %s AS t WHERE %s IN (SELECT row_id FROM %s))", s.From, s.RowID, RemovalTable))
	data := r.data(Window{Days: AllDays()}, cleaned, removed)
	data.Before.scope, data.After.scope = only(AllDays()), only(AllDays())
	return data
}

// Choose fills RemovalTable with the planned rows of files.
func (r Repair) Choose() Script { return newScript(r.Source.Dialect, "choose", r.fileData(r.Source)) }

// ProveCleaned proves, after Choose, that cleaned holds the survivors.
func (r Repair) ProveCleaned(cleaned Table) Script {
	return newScript(r.Source.Dialect, "prove_repair", r.fileData(NewSource(cleaned, r.Source.Rule)))
}

// ByHand is files as a script can read and write them without this program.
type ByHand struct {
	// Load is a query for the rows, and Table is those rows once they are in unreplay_source.
	Load  string
	Table Table
	// Save is a statement that writes unreplay_cleaned to the cleaned file.
	Save string
}

// CleanByHand is the whole repair of files as one script.
func (r Repair) CleanByHand(files ByHand) Script {
	if r.Source.StagedText != nil {
		r.Checksum = "" // It is over the records' own bytes, which SQL does not see.
	}
	r.Source = NewSource(files.Table, r.Source.Rule)
	data := r.fileData(r.Source.At("unreplay_cleaned"))
	data.Load, data.Save = files.Load, files.Save
	return newScript(r.Source.Dialect, "clean_by_hand", data)
}
