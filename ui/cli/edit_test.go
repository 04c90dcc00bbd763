package cli

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestEditScripts runs the edit commands, always with --offline, on the example fleets and on untidy roots of the scripts' own.
func TestEditScripts(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	fleets, err := filepath.Abs("../../testdata/fleets")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "../../testdata/scripts/edit",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// fleet NAME copies an example fleet, and enters it.
			"fleet": func(ts *testscript.TestScript, _ bool, args []string) { enterCopy(ts, filepath.Join(fleets, args[0])) },
			// case NAME does so with one of the small roots that each show one trap.
			"case": func(ts *testscript.TestScript, _ bool, args []string) {
				enterCopy(ts, filepath.Join(fleets, "../cases", args[0]))
			},
			"pvefleet": func(ts *testscript.TestScript, _ bool, args []string) { runOffline(ts, 0, args) },
			// exits STATUS ARGS runs pvefleet, and wants that status.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				status, err := strconv.Atoi(args[0])
				ts.Check(err)
				runOffline(ts, status, args[1:])
			},
			// says TEXT... looks in what the last command printed, and has FILE TEXT... in a file. \n is a line break.
			"says": func(ts *testscript.TestScript, absent bool, args []string) {
				wantTexts(ts, absent, ts.ReadFile("stdout")+ts.ReadFile("stderr"), args)
			},
			"has": func(ts *testscript.TestScript, absent bool, args []string) {
				wantTexts(ts, absent, ts.ReadFile(args[0]), args[1:])
			},
		},
	})
}

func enterCopy(ts *testscript.TestScript, source string) {
	dir := filepath.Join(ts.Getenv("WORK"), filepath.Base(source))
	ts.Check(os.CopyFS(dir, os.DirFS(source)))
	ts.Check(ts.Chdir(dir))
}

func runOffline(ts *testscript.TestScript, want int, args []string) {
	args = append([]string{"--offline", "-C", ts.MkAbs(".")}, args...)
	if status := Run("test", args, Streams{In: strings.NewReader(""), Out: ts.Stdout(), Err: ts.Stderr()}); status != want {
		ts.Fatalf("exit status %d, want %d", status, want)
	}
}

func wantTexts(ts *testscript.TestScript, absent bool, text string, parts []string) {
	for _, part := range parts {
		if strings.Contains(text, strings.ReplaceAll(part, `\n`, "\n")) == absent {
			ts.Fatalf("%q is there: %v, in\n%s", part, absent, text)
		}
	}
}
