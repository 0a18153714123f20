package cli

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settling is how long files must be quiet: an editor's save, or a compiler's, is several writes.
const settling = 80 * time.Millisecond

// watch runs build now, and again whenever one of its inputs changes, until ctx ends. After a
// failure a new file counts as well, since it may be the import that was missing.
func watch(ctx context.Context, build func() (inputs []string, ok bool)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	var inputs []string
	var ok bool
	for due := time.After(0); ; {
		select {
		case <-ctx.Done():
			return nil
		case err := <-watcher.Errors:
			return err
		case event := <-watcher.Events:
			if event.Op != fsnotify.Chmod && slices.Contains(inputs, event.Name) || !ok && event.Has(fsnotify.Create) {
				due = time.After(settling)
			}
		case <-due:
			inputs, ok = build()
			// Folders, not files: many editors save by renaming a new file over the old.
			for _, input := range inputs {
				_ = watcher.Add(filepath.Dir(input))
			}
		}
	}
}
