package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	tea "charm.land/bubbletea/v2"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/tfrunner/host"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
)

// EditorKey opens the user's editor at a guest's entry, or at the error that keeps the root in dir from loading. guest may be nil.
func EditorKey(dir string, fleet event.Fleet, guest *model.Guest) kit.Binding {
	var at model.Location
	if fileErr, found := errors.AsType[*config.FileError](fleet.RootErr); found {
		at = fileErr.Location
	} else if guest != nil {
		at = guest.Location
	}
	return kit.Key("E", "", "Open $EDITOR at this guest's line, or at the error in the files", func() tea.Cmd {
		return func() tea.Msg { return openEditor(dir, at)() }
	}).Titled("Open in $EDITOR").Noted(at.String()).Writing().Unless(at.File == "", "The files do not declare this guest.")
}

func openEditor(dir string, at model.Location) tea.Cmd {
	path, err := filepath.Abs(filepath.Join(dir, at.File))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return kit.Notify("This is set in %s, which is not a file that can be opened.", at.File)
	}
	editor, err := host.Editor(path, at.Line)
	if err != nil {
		return kit.Fail(err)
	}
	return tea.ExecProcess(editor, func(err error) tea.Msg {
		reload := kit.Send(event.FilesChanged{})
		if err != nil {
			err = fmt.Errorf("the editor failed on %s (%w): check that $EDITOR names one that is installed", at, err)
			return tea.BatchMsg{reload, kit.Fail(err)}
		}
		return reload()
	})
}
