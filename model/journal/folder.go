// Package journal stores a root's apply history and undo records in a private folder outside the user's repository.
package journal

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/adrg/xdg"
)

// Folder is the path of the private folder of one root.
type Folder string

// FolderFor returns the folder of the root in rootDir, under the XDG state
// directory, and creates it. All paths to the same root return the same folder.
func FolderFor(rootDir string) (Folder, error) {
	root, err := filepath.Abs(rootDir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return "", fmt.Errorf("finding the root %s: %w", rootDir, err)
	}
	digest := sha256.Sum256([]byte(root))
	name := fmt.Sprintf("%.40s-%x", filepath.Base(root), digest[:6])
	path, err := Folder(stateHome()).Sub("pvefleet", "roots", name)
	return Folder(path), err
}

// FoldersIn returns the folders of all roots under an XDG state directory.
func FoldersIn(stateHome string) (folders []Folder) {
	roots := Folder(stateHome).Path("pvefleet", "roots")
	entries, _ := os.ReadDir(roots)
	for _, entry := range entries {
		folders = append(folders, Folder(filepath.Join(roots, entry.Name())))
	}
	return folders
}

// stateHome reads the variable directly, because the library reads it only once, at start-up.
func stateHome() string {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir
	}
	return xdg.StateHome
}

// Path joins names to the folder.
func (f Folder) Path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

// Sub creates a directory inside the folder that only its owner can enter, and returns its path.
func (f Folder) Sub(names ...string) (string, error) {
	path := f.Path(names...)
	err := os.MkdirAll(path, 0o700)
	if err == nil {
		err = os.Chmod(path, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("pvefleet needs a private folder for history, undo and saved plans: %w; "+
			"set XDG_STATE_HOME to a directory that you can write", err)
	}
	return path, nil
}
