package textfile

import (
	"fmt"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// assumption is a guess about how a file is written: a sentence with a place for the files' names.
type assumption string

const (
	assumed1252   assumption = "%s was read as Windows-1252, as its bytes are not UTF-8. If that is wrong, give --encoding."
	assumedSpaces assumption = "In %s a space follows each delimiter, and was not read as part of the cell. To keep it, give --delimiter."
	assumedJoined assumption = "In %s the header appears again further down, where it was not read as a row."
)

func assumedTitle(lines int) assumption {
	return assumption(fmt.Sprintf("In %%s the header is on line %d. What is above it was read as a title, and not as rows.", lines+1))
}

// assumptions lists the guesses behind what has been read so far.
func (r *Reader) assumptions() []assumption {
	var made []assumption
	if r.encoding.assumed {
		made = append(made, assumed1252)
	}
	if r.head.titled {
		made = append(made, assumedTitle(r.head.lines))
	}
	if r.head.spaced {
		made = append(made, assumedSpaces)
	}
	if r.csv.sawHeaderAgain {
		made = append(made, assumedJoined)
	}
	return made
}

// Notes says what was assumed about the file, as far as it has been read.
func (r *Reader) Notes() []string {
	var notes []string
	for _, made := range r.assumptions() {
		notes = append(notes, fmt.Sprintf(string(made), r.name))
	}
	return notes
}

// Notes says what was assumed about the files, once they have been scanned.
func (t *Table) Notes() []string {
	var order []assumption
	names := map[assumption][]string{}
	for _, file := range t.files {
		for _, made := range file.assumptions {
			if names[made] == nil {
				order = append(order, made)
			}
			names[made] = append(names[made], file.Name())
		}
	}
	notes := make([]string, len(order))
	for i, made := range order {
		subject := words.List(names[made], 3)
		if made == assumed1252 && len(names[made]) > 1 {
			subject = "Each of " + subject
		}
		notes[i] = fmt.Sprintf(string(made), subject)
	}
	return notes
}
