// Package planfile is the stored form of a plan, with the seal that shows it to be unchanged.
// It also gives what every view says of a plan: its doubts, and the commands that act on it.
package planfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fileio/canonjson"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// InPlaceVersion is the version of a plan that rewrites files. A release that knows only version 1 would take it for a table's.
const InPlaceVersion = 2

// ErrEdited is the error for a plan that no longer matches its seal.
var ErrEdited = errors.New("it was edited or damaged after it was made")

// Encode seals the plan and returns its file.
func Encode(p *dedupe.Plan) ([]byte, error) {
	data, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	p.Seal = seal(data)
	var file bytes.Buffer
	err = words.WriteJSON(&file, p)
	return file.Bytes(), err
}

// Decode reads a plan file, of this version or an earlier one.
func Decode(data []byte) (*dedupe.Plan, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	var head struct {
		Version int    `json:"plan_version"`
		Seal    string `json:"seal"`
	}
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return nil, fmt.Errorf("it is damaged, or is not a plan (%w)", err)
	case head.Version < 1:
		return nil, errors.New("it is not a plan, as it has no plan_version")
	case head.Version > InPlaceVersion:
		return nil, fmt.Errorf("it has plan_version %d, which needs a newer unreplay", head.Version)
	case canonjson.Measure(bytes.TrimSpace(data)).Depth > canonjson.MaxDepth || head.Seal != seal(data):
		return nil, ErrEdited
	}
	var plan dedupe.Plan
	if err := json.Unmarshal(data, &plan); err != nil {
		return nil, fmt.Errorf("it is damaged (%w)", err)
	}
	if !isWellFormed(&plan) {
		return nil, ErrEdited
	}
	return &plan, nil
}

// seal digests the file's own members rather than a Plan, so that it holds when a later release adds
// fields, and when a tool indents or reorders the file.
func seal(file []byte) string {
	members := slices.DeleteFunc(canonjson.Members(nil, file), func(m canonjson.Member) bool {
		return string(m.Name) == `"seal"` || string(m.Name) == `"receipts"`
	})
	return fmt.Sprintf("sha256:%x", sha256.Sum256(canonjson.Append(nil, canonjson.AppendObject(nil, members))))
}

var (
	wellFormedID       = regexp.MustCompile(`^[0-9a-f]{12}$`)
	wellFormedChecksum = regexp.MustCompile(`^-?[0-9]{1,38}$`)
)

// IsID reports whether text has the form of a plan's id.
func IsID(text string) bool { return wellFormedID.MatchString(text) }

// isWellFormed guards the values that go into SQL unquoted or unchecked, as anyone can compute a seal.
func isWellFormed(p *dedupe.Plan) bool {
	rule := p.Rule
	knownChoice := p.Conflicts == dedupe.KeepAll || (removesConflicts(p) && rule.DiffColumn == "" && rule.RevisionColumn == "")
	wholeRule := len(rule.Key) > 0 && rule.LookbackDays >= 0 && (rule.DiffColumn == "" || rule.ArrivalColumn != "")
	holdsNoSQL := rule.Where == ""
	return knownChoice && wholeRule && holdsNoSQL && hasOneDestination(p) && IsID(p.ID) && wellFormedChecksum.MatchString(p.Removal.Checksum)
}

func hasOneDestination(p *dedupe.Plan) bool {
	if p.InPlace == nil {
		return p.PlanVersion == dedupe.PlanVersion && p.OnFiles() == (p.Quarantine == "")
	}
	return p.PlanVersion == InPlaceVersion && !p.OnFiles() && p.Quarantine == "" &&
		strings.HasSuffix(p.InPlace.QuarantineDir, convention.QuarantineFolderPrefix+p.ID)
}
