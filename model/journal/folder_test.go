package journal

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFolderIsPrivateAndOnePerRoot(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	root, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(root, link); err != nil {
		t.Fatal(err)
	}
	var folders []Folder
	for _, dir := range []string{root, link + "/", t.TempDir()} {
		folder, err := FolderFor(dir)
		if err != nil {
			t.Fatal(err)
		}
		folders = append(folders, folder)
	}
	if folders[0] != folders[1] || folders[0] == folders[2] {
		t.Errorf("a root, a link to it and another root gave %q", folders)
	}
	if info, err := os.Stat(folders[0].Path()); err != nil || info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v, %v", info, err)
	}
}
