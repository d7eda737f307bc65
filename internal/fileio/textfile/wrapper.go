package textfile

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/canonjson"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// A wrapper is one JSON object that holds the records in an array, as in {"Records": [...]}.

// openWrapper takes all that stands before the first record. It returns 0 if it needs more.
func (r *Reader) openWrapper(data []byte, atEOF bool) (int, error) {
	_, bracket := canonjson.FindArray(data, func(name string) bool { return name == r.records })
	if bracket > 0 {
		n := r.punctuation(data[bracket:], atEOF, opening)
		if n == 0 {
			return 0, nil
		}
		return bracket + n, nil
	}
	object := data[canonjson.PastSpace(data, 0):]
	if object[0] != '{' {
		return 0, r.Errorf("--records is for a file of one JSON object, which this is not; leave it out")
	}
	if !atEOF && canonjson.Length(object) < 0 {
		return 0, nil
	}
	name, _ := canonjson.FindArray(data, func(string) bool { return true })
	if name != "" {
		return 0, r.Errorf("the object has no array %q; did you mean %s?", r.records, words.Command("--records", name))
	}
	return 0, r.Errorf("the object has no array %q, or is not JSON before it; check --records", r.records)
}

// closeWrapper takes all that follows the last record. It returns 0 if it needs more.
func (r *Reader) closeWrapper(data []byte, atEOF bool) (int, error) {
	const standIn = `{"":[`
	object := append([]byte(standIn), data...)
	end := canonjson.Length(object)
	if end < 0 && !atEOF {
		return 0, nil
	}
	if end < 0 || !canonjson.IsObject(object[:end]) {
		return 0, r.Errorf("the object around the records is not JSON; was it cut short?")
	}
	for _, member := range canonjson.Members(nil, object[:end])[1:] {
		if string(canonjson.Text(member.Name)) == r.records {
			return 0, r.Errorf("the object has %q twice", r.records)
		}
	}
	n := canonjson.PastSpace(data, end-len(standIn))
	if n == len(data) && !atEOF {
		return 0, nil
	}
	r.role = closing
	r.json.previous = closing
	r.json.state = afterArray
	return n, nil
}

// wrapperOf returns a file's wrapper with no records in it, in canonical form.
func (t *Table) wrapperOf(ctx context.Context, file *tableFile) (string, error) {
	var wrapper []byte
	err := t.read(ctx, file, func(r *Reader) error {
		for r.nextPiece() {
			if r.role == opening || r.role == closing {
				wrapper = append(wrapper, r.piece...)
			}
		}
		return r.Err()
	})
	if err != nil {
		return "", err
	}
	return string(canonjson.Append(nil, bytes.TrimPrefix(wrapper, []byte(byteOrderMark)))), nil
}

// list is a member that is an array of objects.
type list struct {
	name string
	// size is in bytes. named counts the columns asked for that its first object has, and namedOutside those of its holder.
	size, named, namedOutside int
}

// checkWrapped refuses files that each hold one object, if its list of objects is more likely the rows than it is itself.
func (t *Table) checkWrapped(ctx context.Context) error {
	if t.options.Records != "" {
		return nil
	}
	var best list
	var holder *tableFile
	for _, file := range t.files {
		found, mayWrap, err := t.soleList(ctx, file)
		if err != nil || !mayWrap {
			return err
		}
		if holder == nil && found.size > 0 {
			best = found
			holder = file
		}
	}
	if holder == nil {
		return nil
	}
	flag := words.Command("--records", best.name)
	if best.namedOutside == 0 || best.named > best.namedOutside {
		return fault.Inputf("%s is one JSON object with a list of objects in it. If those are the rows, give %s. "+
			"If the object itself is the row, name its own members with --key and --time-column", holder.Name(), flag)
	}
	if best.named > 0 {
		flag = strings.ReplaceAll(flag, "%", "%%")
		note := "%s was read as one row. If the rows are the objects listed in it, give " + flag + "."
		holder.assumptions = append(holder.assumptions, assumption(note))
	}
	return nil
}

// soleList returns the likeliest list of a file's only record. mayWrap is false if it has other records, or no array.
func (t *Table) soleList(ctx context.Context, file *tableFile) (best list, mayWrap bool, err error) {
	err = t.read(ctx, file, func(r *Reader) error {
		if !r.Next() {
			mayWrap = r.json.state == atStart
			return r.Err()
		}
		namedOutside := t.countNamed(r.json.object.Members)
		for _, member := range r.json.object.Members {
			if member.Value[0] != '[' {
				continue
			}
			mayWrap = true
			found := t.listOf(member)
			if found.named > best.named || (found.named == best.named && found.size > best.size) {
				best = found
			}
		}
		best.namedOutside = namedOutside
		mayWrap = mayWrap && r.json.state == inLines && !r.Next()
		return r.Err()
	})
	return best, mayWrap, err
}

// listOf describes an array. It has no size unless it starts with an object, after any nulls.
func (t *Table) listOf(member canonjson.Member) list {
	first := bytes.TrimLeft(member.Value[1:], "nul, \t\r\n")
	if first[0] != '{' {
		return list{}
	}
	name := string(canonjson.Text(member.Name))
	return list{name: name, size: len(member.Value), named: t.countNamed(canonjson.Members(nil, first))}
}

// countNamed counts the names asked for that are, or lead into, one of the members.
func (t *Table) countNamed(members []canonjson.Member) int {
	count := 0
	for _, name := range t.options.Names {
		starts := func(member canonjson.Member) bool {
			return strings.HasPrefix(name+".", string(canonjson.Text(member.Name))+".")
		}
		if slices.ContainsFunc(members, starts) {
			count++
		}
	}
	return count
}

// tooLongAdvice says what may have made a record too long.
func (r *Reader) tooLongAdvice() string {
	if !r.isJSON {
		return strings.TrimPrefix(r.csv.quoteAdvice(r.data[:lineLength(r.data)]), ".")
	}
	name, _ := canonjson.FindArray(r.data, func(string) bool { return true })
	if name == "" || r.json.state != atStart {
		return ""
	}
	return " If the rows are listed inside one object, give " + words.Command("--records", name)
}
