package editing

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/journal"
)

// workbench is a root in a temporary folder, with a journal of its own.
type workbench struct {
	testing.TB
	dir      string
	varFiles []string
	folder   journal.Folder
}

const exampleFleets = "../../../testdata/fleets"

func benchOf(t testing.TB, files map[string]string) workbench {
	t.Helper()
	w := workbench{TB: t, dir: t.TempDir(), folder: journal.Folder(t.TempDir())}
	for name, content := range files {
		w.write(name, content)
	}
	if _, perEnvironment := files["envs/live.tfvars"]; perEnvironment {
		w.varFiles = []string{"envs/live.tfvars"}
	}
	return w
}

func exampleBench(t testing.TB, name string) workbench {
	t.Helper()
	return benchOf(t, filesIn(t, filepath.Join(exampleFleets, name)))
}

// eachFleet visits a copy of each example fleet, or of each in the corpus if PVEFLEET_CORPUS names one.
func eachFleet(t *testing.T, visit func(*testing.T, workbench)) {
	t.Helper()
	base := exampleFleets
	if corpus := os.Getenv("PVEFLEET_CORPUS"); corpus != "" {
		base = filepath.Join(corpus, "fleets")
	}
	found, _ := filepath.Glob(filepath.Join(base, "*", "expected.json"))
	if len(found) == 0 {
		t.Fatalf("%s holds no fleets", base)
	}
	for _, expected := range sample(t, found) {
		t.Run(filepath.Base(filepath.Dir(expected)), func(t *testing.T) {
			t.Parallel()
			visit(t, benchOf(t, filesIn(t, filepath.Dir(expected))))
		})
	}
}

// rounds is a quarter as many with -short.
func rounds(full int) int {
	if testing.Short() {
		return max(full/4, 1)
	}
	return full
}

// sample keeps every fifth case with -short. Where it starts depends on the test, so that the tests cover different ones.
func sample[T any](t *testing.T, cases []T) (kept []T) {
	if !testing.Short() {
		return cases
	}
	for at := len(t.Name()) % min(5, len(cases)); at < len(cases); at += 5 {
		kept = append(kept, cases[at])
	}
	return kept
}

func filesIn(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func (w workbench) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w workbench) write(name, content string) {
	w.Helper()
	w.must(os.MkdirAll(filepath.Dir(filepath.Join(w.dir, name)), 0o700))
	w.must(os.WriteFile(filepath.Join(w.dir, name), []byte(content), 0o600))
}

func (w workbench) files() map[string]string { return filesIn(w, w.dir) }

// editor reads the root afresh, as a new process would.
func (w workbench) editor() Editor {
	w.Helper()
	root, err := config.Load(config.Options{Dir: w.dir, VarFiles: w.varFiles})
	w.must(err)
	return Editor{Root: root, Folder: w.folder}
}

// proposed takes what an Editor's method returns.
func (w workbench) proposed(proposal *Proposal, err error) *Proposal {
	w.Helper()
	w.must(err)
	return proposal
}

func (w workbench) guestIn(root *config.Root, name string) model.Guest {
	w.Helper()
	guest, err := root.Find(name)
	w.must(err)
	return guest
}

func (w workbench) wantInDiff(proposal *Proposal, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(proposal.Diff, part) {
			w.Errorf("%q is missing from\n%s", part, proposal.Diff)
		}
	}
}

func setRequest(guest string, assignments ...string) SetRequest {
	request := SetRequest{Guests: []string{guest}}
	for _, text := range assignments {
		assignment, _ := ParseAssignment(text)
		request.Assignments = append(request.Assignments, assignment)
	}
	return request
}

func countDiffLines(diff, sign string) int {
	return strings.Count(diff, "\n"+sign) - strings.Count(diff, "\n"+strings.Repeat(sign, 3)+" ")
}
