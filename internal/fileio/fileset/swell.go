package fileset

import "io"

// Swells reports whether the start of a file unpacks to far more than events do, so that the whole may pass the limit.
func (f File) Swells() bool {
	const sample, usualGrowth = 1 << 20, 100
	content, err := f.Open()
	if err != nil {
		return true
	}
	defer content.Close()
	unpacked, _ := io.CopyN(io.Discard, content, sample) // A short file gives less, and a failed read fails again.
	packed, err := content.file.Seek(0, io.SeekCurrent)
	return err != nil || unpacked > usualGrowth*packed
}
