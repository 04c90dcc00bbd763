package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
)

// tree maps the names of files to their contents.
type tree map[string]string

const vmType = model.TypeVM

// vm spells a VM resource, with the given arguments.
func vm(label, arguments string) string {
	return "resource \"" + vmType + "\" \"" + label + "\" {\n" + arguments + "\n}\n"
}

func (files tree) write(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (files tree) load(t testing.TB, environ ...string) *Root {
	t.Helper()
	return mustLoad(t, Options{Dir: files.write(t), Environ: environ})
}

func mustLoad(t testing.TB, options Options) *Root {
	t.Helper()
	root, err := Load(options)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func mustFind(t testing.TB, root *Root, name string) model.Guest {
	t.Helper()
	guest, err := root.Find(name)
	if err != nil {
		t.Fatalf("%v\n%v", err, root.Findings())
	}
	return guest
}

func mustEntry(t testing.TB, root *Root, name string) Entry {
	t.Helper()
	entry, err := root.Entry(mustFind(t, root, name).Address)
	if err != nil {
		t.Fatal(err)
	}
	return entry
}

func guestNames(root *Root) (names []string) {
	for _, guest := range root.Guests() {
		names = append(names, guest.Name)
	}
	return names
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func same(t testing.TB, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", what, got, want)
	}
}

func mentions(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from: %s", part, text)
		}
	}
}

// fleetDirs lists the example roots, and those of the corpus if there is one.
func fleetDirs(t testing.TB) (dirs []string) {
	t.Helper()
	bases := []string{filepath.Join("..", "..", "testdata")}
	if corpus := os.Getenv("PVEFLEET_CORPUS"); corpus != "" {
		bases = append(bases, corpus)
	}
	for _, base := range bases {
		found, _ := filepath.Glob(filepath.Join(base, "fleets", "*", "expected.json"))
		if len(found) == 0 {
			t.Fatalf("%s holds no fleets", base)
		}
		for _, expected := range found {
			dirs = append(dirs, filepath.Dir(expected))
		}
	}
	return dirs
}

func loadFleet(t testing.TB, name string) *Root {
	t.Helper()
	return mustLoad(t, Options{Dir: filepath.Join("..", "..", "testdata", "fleets", name)})
}
