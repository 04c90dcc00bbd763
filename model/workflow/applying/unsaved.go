package applying

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"pvefleet/model"
	"pvefleet/model/journal"
)

// UnsavedStateCode is the code of the finding about a state that an apply could not save.
const UnsavedStateCode = "errored-state"

// ErrUnsavedState matches the refusal of an apply while an unsaved state waits to be pushed.
var ErrUnsavedState = model.Errorf(model.ErrRefused, "an earlier apply could not save its state: run `pvefleet recover`")

// unsavedState is a state that is newer than the backend's. With no path, there is no file to push.
type unsavedState struct {
	// name is the path as shown to the user.
	path, name string
	// last is the last apply, if Terraform could not even write errored.tfstate in it.
	last    journal.Apply
	outcome journal.Outcome
}

func findUnsavedState(dir string) (unsaved unsavedState) {
	if path, err := filepath.Abs(filepath.Join(dir, model.ErroredStateFile)); err == nil && exists(path) {
		return unsavedState{path: path, name: model.ErroredStateFile}
	}
	last, err := History{Dir: dir}.lastWithState()
	if err != nil {
		return unsaved
	}
	if outcome := last.Outcome(); outcome.Unsaved && !last.Recovered() {
		unsaved.last, unsaved.outcome = last, outcome
		if exists(outcome.StateCopy) {
			unsaved.path, unsaved.name = outcome.StateCopy, outcome.StateCopy
		}
	}
	return unsaved
}

// exists reports whether the state in use is known to be outdated, with or without a file to push.
func (u unsavedState) exists() bool { return u.path != "" || u.outcome.Unsaved }

func hasUnsavedState(dir string) bool { return findUnsavedState(dir).path != "" }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isTruncated reports whether the file is empty or ends early, as on a full disk.
func (u unsavedState) isTruncated() bool {
	content, err := os.ReadFile(u.path)
	return err == nil && !json.Valid(content)
}

// findings returns at most one.
func (u unsavedState) findings() []model.Finding {
	finding := model.Finding{Code: UnsavedStateCode, Severity: model.Blocker}
	const adopt = "Look for unmanaged guests with `pvefleet status`, and keep them with `pvefleet adopt`."
	switch {
	case u.path != "" && u.isTruncated():
		finding.Message = u.name + " is empty or truncated: an apply could not save its state there either, " +
			"so the state in use may lack guests"
		finding.Fix = "If the state was printed, save it over that file and run `pvefleet recover`. If not, delete the file. " + adopt
	case u.path != "":
		finding.Message = u.name + " contains a state that an apply could not save, so the state in use is outdated"
		finding.Fix = "Run `pvefleet recover` to push it to the backend, or move the file away if that was done already."
		if u.outcome.Unsaved {
			finding.Fix = "Free some space, and run `pvefleet recover` soon. The file contains secrets. Move it away if it was pushed already."
		}
	case u.outcome.Printed:
		finding.Severity = model.Warning
		finding.Message = "The last apply could not save its state on any disk, so it printed it. " +
			"Until you push that, the state in use is outdated"
		finding.Fix = "Free some space, save the printed state as errored.tfstate in the root, and run `pvefleet recover`."
	case u.outcome.Unsaved:
		finding.Severity = model.Warning
		finding.Message = "The last apply could not save its state, and no copy of it is left, so the state in use may lack guests"
		finding.Fix = adopt
	default:
		return nil
	}
	return []model.Finding{finding}
}

func (u unsavedState) refusal() error {
	finding := u.findings()[0]
	return model.Errorf(ErrUnsavedState, "%s. %s", finding.Message, finding.Fix)
}

// checkPush returns an error if the file must not be pushed.
func (u unsavedState) checkPush(terraform Terraform) error {
	workspace, err := terraform.Workspace()
	switch {
	case err != nil:
		return err
	case u.path == "":
		return errors.New("there is no unsaved state to push")
	case u.isTruncated():
		finding := u.findings()[0]
		return fmt.Errorf("%s. %s", finding.Message, finding.Fix)
	case u.outcome.Unsaved && u.last.Workspace != workspace:
		return model.Errorf(model.ErrRefused,
			"%s is the state of the workspace %s, but %s is selected: run `terraform workspace select %[2]s`",
			u.name, u.last.Workspace, workspace)
	}
	return nil
}

// keep copies the file to the root's private folder.
func (u unsavedState) keep(folder journal.Folder) (string, error) {
	state, err := os.ReadFile(u.path)
	if err != nil {
		return "", err
	}
	return folder.KeepState("errored", state)
}

// markRecovered ends the warnings about the last apply's state.
func markRecovered(dir string) {
	if last, err := (History{Dir: dir}).lastWithState(); err == nil && last.Outcome().Unsaved {
		_ = last.MarkRecovered()
	}
}
