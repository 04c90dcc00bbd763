package tfrunner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"pvefleet/model/journal"
)

// PushState uploads a state file. Terraform refuses one that is older than the backend's, or of another lineage.
func (r *Runner) PushState(ctx context.Context, path string) error {
	if err := r.clearTruncatedState(path); err != nil {
		return err
	}
	_, err := r.call(ctx, job{Task: taskPush, Argument: path}, nil)
	return err
}

// clearTruncatedState copies and then empties a local state that a full disk truncated,
// because Terraform refuses to push over a state that it cannot read.
func (r *Runner) clearTruncatedState(successor string) error {
	path := r.localStateFile()
	current, _ := os.ReadFile(path)
	if next, _ := os.ReadFile(r.inRoot(successor)); len(current) == 0 || json.Valid(current) || !json.Valid(next) {
		return nil
	}
	folder, err := journal.FolderFor(r.options.Dir)
	if err == nil {
		_, err = folder.KeepState("cut-short", current)
	}
	if err != nil {
		return fmt.Errorf("%s is truncated, and could not be backed up: %w", path, err)
	}
	return os.Truncate(path, 0)
}

// localStateFile is the selected workspace's state, wherever a local backend keeps it, or "" for a remote one.
func (r *Runner) localStateFile() string {
	workspace, err := r.Workspace()
	if err != nil || r.options.Backend.Type != "local" {
		return ""
	}
	settings := backendSettings(r.options)
	if workspace == "default" {
		return r.inRoot(cmp.Or(settings.Text("path"), "terraform.tfstate"))
	}
	return r.inRoot(filepath.Join(cmp.Or(settings.Text("workspace_dir"), "terraform.tfstate.d"), workspace, "terraform.tfstate"))
}

// bumpSerial raises an unsaved state's serial above that of the state file, and reports whether that was needed.
// A local save that fails early leaves the two equal, and Terraform would refuse the push.
func bumpSerial(unsaved []byte, stateFile string) ([]byte, bool) {
	var fields map[string]json.RawMessage
	var own, recorded struct {
		Serial  uint64
		Lineage string
	}
	content, _ := os.ReadFile(stateFile)
	err := cmp.Or(json.Unmarshal(unsaved, &fields), json.Unmarshal(unsaved, &own), json.Unmarshal(content, &recorded))
	// An encrypted state has no "resources" member, and its serial cannot be changed.
	if err != nil || own != recorded || fields["resources"] == nil {
		return unsaved, false
	}
	fields["serial"] = strconv.AppendUint(nil, own.Serial+1, 10)
	raised, err := json.Marshal(fields)
	if err != nil {
		return unsaved, false
	}
	return raised, true
}

// OrphanedBackup returns the path of the local state's backup when the state itself is
// an empty file, as a second Ctrl-C on bare Terraform can leave it. Otherwise it is "".
func (r *Runner) OrphanedBackup() string {
	workspace, _ := r.Workspace()
	path := r.localStatePath(workspace)
	state, stateErr := os.Stat(path)
	backup, backupErr := os.Stat(path + ".backup")
	if stateErr != nil || backupErr != nil || state.Size() > 0 || backup.Size() == 0 {
		return ""
	}
	return path + ".backup"
}

// localStatePath is "" unless the state is a file in the usual place, which can be read with no CLI.
func (r *Runner) localStatePath(workspace string) string {
	_, err := os.Stat(filepath.Join(r.dataDir(), "terraform.tfstate"))
	hasBackendBlock := err == nil || len(r.options.Backend.Settings) > 0 || len(r.options.BackendConfig) > 0
	switch {
	case hasBackendBlock || r.options.Backend.Type != "local":
		return ""
	case workspace == "default":
		return r.inRoot("terraform.tfstate")
	}
	return r.inRoot(filepath.Join("terraform.tfstate.d", workspace, "terraform.tfstate"))
}
