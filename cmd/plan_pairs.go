package cmd

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// With a mark and the gaps between them, a name and two values fill 80 columns.
const (
	nameWidth  = 18
	valueWidth = 28
)

// A pair has at most pairLines lines, of which at most equalLines are for columns that are equal and not the key.
const (
	pairLines  = 12
	equalLines = 2
)

// cells measures text the same way in every locale.
var cells = &runewidth.Condition{StrictEmojiNeutral: true}

// pairsScreen shows each row that goes beside the row that stays. It is empty if there are none.
func pairsScreen(pairs []repair.Pair) string {
	if len(pairs) == 0 {
		return ""
	}
	var screen layout.Screen
	screen.Say("SAMPLE", "Rows that would go, beside the rows that stay. A * marks what differs.")
	for _, pair := range pairs {
		screen.Gap()
		screen.Line(pairLine(" ", "Column", "Stays", "Goes"))
		shown, hidden := worthShowing(pair)
		for _, value := range shown {
			mark := " "
			if differs(value) {
				mark = "*"
			}
			stays, goes := fromDifference(spellValue(value.Stays), spellValue(value.Goes))
			screen.Line(pairLine(mark, words.Plain(value.Column), stays, goes))
		}
		if hidden {
			screen.Line("* and more")
		}
	}
	return screen.Render(layout.Style{}) + "\n"
}

// worthShowing returns the key, what differs, and a little of the rest. It also reports a difference that there was no room for.
func worthShowing(pair repair.Pair) (shown repair.Pair, hidden bool) {
	var equal repair.Pair
	for _, value := range pair {
		if value.IsKey || differs(value) {
			shown = append(shown, value)
		} else if len(equal) < equalLines {
			equal = append(equal, value)
		}
	}
	hidden = len(shown) > pairLines
	shown = slices.Concat(shown, equal)
	return shown[:min(len(shown), pairLines)], hidden
}

func differs(value repair.PairedValue) bool {
	if value.Stays == nil || value.Goes == nil {
		return value.Stays != value.Goes
	}
	return *value.Stays != *value.Goes
}

// spellValue quotes text that would otherwise pass for NULL, or whose ends would not show.
func spellValue(value *string) string {
	switch {
	case value == nil:
		return "NULL"
	case *value == "" || *value == "NULL" || strings.Trim(*value, " ") != *value:
		return words.Plain(strconv.Quote(*value))
	}
	return words.Plain(*value)
}

// fromDifference cuts the start off two long values, if they would look alike once their ends were cut.
func fromDifference(stays, goes string) (string, string) {
	if stays == goes || cut(stays, valueWidth) != cut(goes, valueWidth) {
		return stays, goes
	}
	const leadIn = 8
	left := []rune(stays)
	right := []rune(goes)
	same := 0
	for same < min(len(left), len(right)) && left[same] == right[same] {
		same++
	}
	start := max(0, same-leadIn)
	return "…" + string(left[start:]), "…" + string(right[start:])
}

func pairLine(mark, name, stays, goes string) string {
	name = cells.FillRight(cut(name, nameWidth), nameWidth)
	stays = cells.FillRight(cut(stays, valueWidth), valueWidth)
	return mark + " " + name + "  " + stays + "  " + cut(goes, valueWidth)
}

func cut(text string, width int) string { return cells.Truncate(text, width, "…") }
