package safefile

import (
	"os"

	"github.com/unreplay/unreplay/internal/fault"
)

// Stream replaces a file as Write does, with data that comes a piece at a time.
type Stream struct {
	path string
	file *os.File
	// draft is nil for a device or a pipe.
	draft *Draft
}

// NewStream starts the file that will replace path. The caller must call Discard.
func NewStream(path string) (*Stream, error) {
	s, target := &Stream{path: path}, path
	info, err := os.Stat(path)
	exists := err == nil
	if !exists || !isStream(info) {
		s.draft, err = NewDraft(followLink(path))
		if err != nil {
			return nil, err
		}
		target = s.draft.Path
	}
	s.file, err = os.OpenFile(target, os.O_WRONLY|os.O_CREATE, 0o666)
	if err == nil && exists && s.draft != nil {
		err = s.file.Chmod(info.Mode().Perm() | 0o200)
	}
	if err != nil {
		s.Discard()
		return nil, fault.Writing(path, err)
	}
	return s, nil
}

func (s *Stream) Write(data []byte) (int, error) {
	written, err := s.file.Write(data)
	if err != nil {
		err = fault.Writing(s.path, err)
	}
	return written, err
}

// Publish puts all that was written in place.
func (s *Stream) Publish() error {
	if err := s.file.Close(); err != nil {
		return fault.Writing(s.path, err)
	}
	if s.draft == nil {
		return nil
	}
	return s.draft.Replace()
}

// Discard removes whatever was not published.
func (s *Stream) Discard() {
	s.file.Close()
	if s.draft != nil {
		s.draft.Discard()
	}
}
