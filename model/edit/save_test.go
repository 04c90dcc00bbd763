package edit

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
	"github.com/google/go-cmp/cmp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	got := map[string]string{}
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		got[entry.Name()] = string(content)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestSaveKeepsModeAndLinks(t *testing.T) {
	dir := t.TempDir()
	target := filepath.Join(dir, "real")
	must(t, os.WriteFile(target, []byte("old"), 0o600))
	must(t, os.Chmod(target, 0o662))
	must(t, os.Symlink("real", filepath.Join(dir, "link")))
	must(t, os.WriteFile(filepath.Join(dir, "gone"), []byte("x"), 0o600))
	must(t, Save(dir, []FileChange{
		{"link", []byte("old"), []byte("new"), false}, {"fresh", nil, []byte("1"), false}, {"gone", []byte("x"), nil, false},
	}))
	wantFiles(t, dir, map[string]string{"real": "new", "link": "new", "fresh": "1"})
	if link, err := os.Readlink(filepath.Join(dir, "link")); link != "real" {
		t.Errorf("the link became %q: %v", link, err)
	}
	info, err := os.Stat(target)
	must(t, err)
	if info.Mode().Perm() != 0o662 {
		t.Errorf("the mode became %v", info.Mode())
	}
}

func TestSaveWritesNothingWhenAnyFileHasChanged(t *testing.T) {
	for name, change := range map[string]FileChange{
		"edited":  {"b", []byte("stale"), []byte("new"), false},
		"created": {"b", nil, []byte("new"), false},
		"deleted": {"c", []byte{}, []byte("new"), false},
	} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, "a"), []byte("a"), 0o600))
		must(t, os.WriteFile(filepath.Join(dir, "b"), []byte("b"), 0o600))
		if err := Save(dir, []FileChange{{"a", []byte("a"), []byte("new"), false}, change}); !errors.Is(err, ErrChanged) {
			t.Errorf("%s: got %v", name, err)
		}
		wantFiles(t, dir, map[string]string{"a": "a", "b": "b"})
	}
}

func TestAFailedWritePutsTheOtherFilesBack(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "a"), []byte("a"), 0o600))
	var files []*stagedFile
	for _, change := range []FileChange{
		{"a", []byte("a"), []byte("new"), false}, {"fresh", nil, []byte("new"), false}, {"b", nil, []byte("new"), false},
	} {
		file := &stagedFile{FileChange: change, target: change.Path(dir), mode: 0o600}
		must(t, file.stage(change.After))
		files = append(files, file)
	}
	must(t, os.Mkdir(filepath.Join(dir, "b"), 0o700))
	if err := commit(files); err == nil {
		t.Error("a file replaced a directory")
	}
	for _, file := range files {
		file.discard()
	}
	wantFiles(t, dir, map[string]string{"a": "a", "b": ""})
}

func TestLockKeepsOthersOut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := Lock(path)
	must(t, err)
	other := flock.New(path)
	defer other.Close()
	if locked, _ := other.TryLock(); locked {
		t.Error("the lock was taken twice")
	}
	unlock()
	if locked, _ := other.TryLock(); !locked {
		t.Error("the lock was not released")
	}
}

func TestDeletingALinkLeavesItsTarget(t *testing.T) {
	dir, target := t.TempDir(), filepath.Join(t.TempDir(), "web.yaml")
	link := filepath.Join(dir, "web.yaml")
	deletion := []FileChange{{File: "web.yaml", Before: []byte("a")}}
	if err := errors.Join(os.WriteFile(target, []byte("a"), 0o600), os.Symlink(target, link), Save(dir, deletion)); err != nil {
		t.Fatal(err)
	}
	_, linkErr := os.Lstat(link)
	if _, err := os.Stat(target); err != nil || linkErr == nil {
		t.Errorf("the target: %v; the link: %v", err, linkErr)
	}
}

func TestAKilledSaveLeavesNothingForGitAndIsSweptUp(t *testing.T) {
	dir := t.TempDir()
	git := func(arguments ...string) string {
		command := exec.CommandContext(t.Context(), "git", arguments...)
		command.Dir, command.Env = dir, []string{"HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
		output, err := command.Output()
		must(t, err)
		return string(output)
	}
	git("init")
	must(t, os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*.tfvars\n!.*\n"), 0o600))
	killed := &stagedFile{target: filepath.Join(dir, "terraform.tfvars"), mode: 0o600}
	must(t, killed.stage([]byte(`password = "hunter2"`)))
	defer killed.pending.Close()
	git("add", "-A")
	if staged := git("ls-files"); staged != ".gitignore\n" {
		t.Errorf("git took\n%s", staged)
	}
	unlock, err := LockFolders(dir, []string{"terraform.tfvars"})
	must(t, err)
	unlock()
	wantFiles(t, dir, map[string]string{".git": "", ".gitignore": "*.tfvars\n!.*\n"})
}

func TestTheFolderBehindALinkIsLocked(t *testing.T) {
	root, shared := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(shared, "fleet.tfvars"), nil, 0o600))
	must(t, os.Symlink(filepath.Join(shared, "fleet.tfvars"), filepath.Join(root, "terraform.tfvars")))
	unlock, err := LockFolders(root, []string{"terraform.tfvars", "new.tf"})
	must(t, err)
	defer unlock()
	for _, folder := range []string{root, shared} {
		if locked, err := flock.New(folder, flock.SetFlag(os.O_RDONLY)).TryLock(); locked || err != nil {
			t.Errorf("%s is not locked: %v", folder, err)
		}
	}
}
