package ui

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pvefleet/model/paths"

	tea "charm.land/bubbletea/v2"
	"github.com/fsnotify/fsnotify"
)

// quietPeriod is the wait after the last file event, because an editor saves in several steps.
const quietPeriod = 150 * time.Millisecond

// filesTouched reports that another program changed the root. state is set if a local state file changed.
type filesTouched struct{ state bool }

// fileWatcher watches folders, since editors replace a file rather than write to it.
// If the system cannot watch files it does nothing. A save still refuses to overwrite a changed file.
type fileWatcher struct {
	dir    string
	notify *fsnotify.Watcher
}

func watchFiles(ctx context.Context, dir string) *fileWatcher {
	notify, err := fsnotify.NewWatcher()
	if err != nil {
		return &fileWatcher{}
	}
	context.AfterFunc(ctx, func() { _ = notify.Close() })
	_ = notify.Add(dir)
	return &fileWatcher{dir: dir, notify: notify}
}

// add also watches the folders of these root-relative files, and of what they link to.
func (w *fileWatcher) add(files []string) {
	if w.notify == nil {
		return
	}
	for _, file := range files {
		file = paths.In(w.dir, file)
		_ = w.notify.Add(filepath.Dir(file))
		if target, err := filepath.EvalSymlinks(file); err == nil {
			_ = w.notify.Add(filepath.Dir(target))
		}
	}
}

func (w *fileWatcher) next() tea.Msg {
	if w.notify == nil {
		return nil
	}
	var touched filesTouched
	var quiet <-chan time.Time
	for {
		select {
		case change, open := <-w.notify.Events:
			if !open {
				return nil
			}
			if affectsRoot(change) {
				touched.state = touched.state || strings.HasSuffix(change.Name, ".tfstate")
				quiet = time.After(quietPeriod)
			}
		case <-w.notify.Errors:
			quiet = time.After(quietPeriod)
		case <-quiet:
			return touched
		}
	}
}

// affectsRoot leaves out locks, swap files and logs, which change often and are not part of a root.
func affectsRoot(change fsnotify.Event) bool {
	name := filepath.Base(change.Name)
	return change.Op != fsnotify.Chmod && !strings.HasPrefix(name, ".") && !slices.Contains([]string{".log", ".backup"}, filepath.Ext(name))
}
