package iceberg

import (
	"context"
	"os"

	"github.com/unreplay/unreplay/internal/objects"
)

// Mirror gives each of a table's Parquet files a path on this machine. An object's copy has only what has been fetched.
type Mirror struct {
	storage *Storage
	folder  string
	copies  map[*objects.Store]*objects.Mirror
	paths   map[string]string
}

// Mirror keeps its copies in a private folder, which the caller removes.
func (s *Storage) Mirror(folder string) *Mirror {
	return &Mirror{s, folder, map[*objects.Store]*objects.Mirror{}, map[string]string{}}
}

// Path is set once anything of the file has been fetched.
func (m *Mirror) Path(file *File) string { return m.paths[file.FilePath()] }

// IsRemote reports whether any file has had to be copied.
func (m *Mirror) IsRemote() bool { return len(m.copies) > 0 }

// HasHoles reports whether any copy lacks a part.
func (m *Mirror) HasHoles() bool {
	for _, copies := range m.copies {
		if copies.HasHoles() {
			return true
		}
	}
	return false
}

// Reword puts URLs in the place of the copies' paths.
func (m *Mirror) Reword(text string) string {
	for _, copies := range m.copies {
		text = copies.Reword(text)
	}
	return text
}

// Fetch gets the footers of some files, and those of their top-level columns whose field ids are wanted.
func (m *Mirror) Fetch(ctx context.Context, files []*File, wanted func(fieldID int) bool) error {
	lists := map[*objects.Store][]objects.Object{}
	footers := map[string]*Footer{}
	for _, file := range files {
		name, store, err := m.storage.resolve(file.FilePath())
		if err != nil {
			return err
		}
		if store != nil && m.copies[store] == nil {
			folder, err := os.MkdirTemp(m.folder, "objects-")
			if err != nil {
				return err
			}
			m.copies[store] = objects.NewMirror(store, folder)
		}
		m.paths[file.FilePath()] = name
		if store != nil && !file.IsVector() {
			lists[store] = append(lists[store], objects.Object{URL: name})
			footers[name] = file.Footer
			m.paths[file.FilePath()] = m.copies[store].Path(name)
		}
	}
	for store, list := range lists {
		err := m.copies[store].FetchChunks(ctx, list, func(chunk objects.Chunk) bool {
			if footer := footers[chunk.URL]; footer != nil && footer.IsMapped {
				return wanted(footer.idOf(chunk.Column))
			}
			return wanted(chunk.FieldID)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// EveryField has Fetch get whole files.
func EveryField(int) bool { return true }

// NoField has it get only their footers.
func NoField(int) bool { return false }

func (n Node) idOf(name string) int {
	for _, child := range n.Children {
		if child.Name == name {
			return child.ID
		}
	}
	return -1
}
