package ui

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/fsnotify/fsnotify"
)

// settle is how long the files must be quiet: an editor saves in several steps.
const settle = 150 * time.Millisecond

// filesTouched says that another program changed the root. state is set when a local state file was among the files.
type filesTouched struct{ state bool }

// fileWatcher watches folders, since editors replace a file rather than write to it.
// Where the system allows no watch it does nothing: saves still refuse a changed file.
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
		if !filepath.IsAbs(file) {
			file = filepath.Join(w.dir, file)
		}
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
			if matters(change) {
				touched.state = touched.state || strings.HasSuffix(change.Name, ".tfstate")
				quiet = time.After(settle)
			}
		case <-w.notify.Errors:
			quiet = time.After(settle)
		case <-quiet:
			return touched
		}
	}
}

// matters leaves out locks, swap files and logs, which change often and are not part of a root.
func matters(change fsnotify.Event) bool {
	name := filepath.Base(change.Name)
	return change.Op != fsnotify.Chmod && !strings.HasPrefix(name, ".") && !slices.Contains([]string{".log", ".backup"}, filepath.Ext(name))
}
