package host

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"
)

// lineArguments has the arguments for editors that do not accept vi's "+LINE FILE".
var lineArguments = map[string]string{
	"code": "--goto FILE:LINE", "code-insiders": "--goto FILE:LINE", "codium": "--goto FILE:LINE", "cursor": "--goto FILE:LINE",
	"subl": "FILE:LINE", "zed": "FILE:LINE", "hx": "FILE:LINE", "helix": "FILE:LINE",
	"idea": "--line LINE FILE", "goland": "--line LINE FILE", "pycharm": "--line LINE FILE", "kate": "--line LINE FILE",
	"mate": "--line LINE FILE",
}

// Editor returns the user's editor, ready to open a file at a line. The path is absolute. The caller connects it to the terminal.
func Editor(path string, line int) (*exec.Cmd, error) {
	setting := cmp.Or(strings.TrimSpace(os.Getenv("EDITOR")), strings.TrimSpace(os.Getenv("VISUAL")), "vi")
	words, script := []string{setting}, `"$0" "$@"`
	// Unless it is a program's path, which may contain spaces, the setting is a shell command, as it is for git.
	if _, err := exec.LookPath(setting); err != nil {
		if words, err = shellwords.Parse(setting); err != nil || len(words) == 0 {
			return nil, fmt.Errorf("EDITOR is %q, which is not a command: check its quotes", setting)
		}
		script = setting + ` "$@"`
	}
	args := []string{"-c", script, setting}
	fill := strings.NewReplacer("FILE", path, "LINE", strconv.Itoa(max(line, 1)))
	for argument := range strings.FieldsSeq(cmp.Or(lineArguments[filepath.Base(words[0])], "+LINE FILE")) {
		args = append(args, fill.Replace(argument))
	}
	return exec.Command("/bin/sh", args...), nil
}
