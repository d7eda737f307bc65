package alerts

import (
	"fmt"
	"io"
	"strings"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// gcloudPreamble keeps gcloud from standard input, which is the script itself when that is piped to sh.
const gcloudPreamble = `#!/bin/sh
# Creates alert policies in Cloud Monitoring. Written by unreplay alerts.
# Run it once: a second run creates each policy again.
set -eu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

create() {
  cat >"$folder/$1.json"
  %s --policy-from-file="$folder/$1.json" </dev/null
}
`

// writeGcloud writes a script, as gcloud takes one policy a file.
func (s *Set) writeGcloud(w io.Writer) error {
	command := []string{"gcloud", "monitoring", "policies", "create"}
	if s.pipeline.Project != "" {
		command = append(command, "--project="+s.pipeline.Project)
	}
	var script strings.Builder
	fmt.Fprintf(&script, gcloudPreamble, words.Command(command...))
	for _, r := range s.writable(Gcloud) {
		// The quotes turn expansion off, and no line of JSON is a bare word.
		fmt.Fprintf(&script, "\ncreate %s <<'POLICY'\n", r.id)
		if err := words.WriteJSON(&script, s.policy(r)); err != nil {
			return err
		}
		script.WriteString("POLICY\n")
	}
	_, err := io.WriteString(w, script.String())
	return err
}
