package cli

import (
	"os"
	"strings"
	"testing"

	"pvefleet/model/journal"
)

// The files under testdata/stored/1 are what users have on disk. They are never rewritten: a new format gets a new folder.
func TestHistoryAndUndoOfFormat1StillOpen(t *testing.T) {
	const stored = "../../testdata/stored/1"
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir := t.TempDir()
	folder, err := journal.FolderFor(dir)
	if err != nil {
		t.Fatal(err)
	}
	for to, from := range map[string]string{dir: "/root", folder.Path(): "/folder"} {
		if err := os.CopyFS(to, os.DirFS(stored+from)); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		command string
		says    []string
	}{
		{"history", []string{"20261225-120740.612", "ops@example.invalid", "applied", "1 restart", "db-01"}},
		{"history last", []string{"RESTART", "db-01", "memory 8G → 16G", "Apply complete!"}},
		{"undo", []string{"undo: add db-02", "-    db-02 = { memory = 16384 }"}},
		{"undo", []string{"undo: set memory on db-01", "+    db-01 = { memory = 8192 }"}},
	} {
		var output strings.Builder
		args := append([]string{"--offline", "-C", dir}, strings.Fields(step.command)...)
		status := Run("test", args, Streams{In: strings.NewReader(""), Out: &output, Err: &output})
		for _, text := range step.says {
			if status != 0 || !strings.Contains(output.String(), text) {
				t.Fatalf("%s ended with %d, and does not say %q:\n%s", step.command, status, text, &output)
			}
		}
	}
}
