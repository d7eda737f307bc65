package engine

import "strconv"

// SurveyRow spells, for a Surveyor, one row of Source.Survey.
func SurveyRow(part int, kind string, numbers ...int64) Row {
	row := Row{strconv.Itoa(part), kind}
	for _, number := range numbers {
		row = append(row, strconv.FormatInt(number, 10))
	}
	return row
}
