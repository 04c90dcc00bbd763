package host

import (
	"os"
	"path/filepath"
	"testing"
)

func TestEditorGetsItsArgumentsAndTheLine(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my editors")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"vi", "nano", "code"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\nprintf '%s|' \"${0##*/}\" \"$@\"\n"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	t.Setenv("VISUAL", "")
	const file = "/a b/$(LINE).tf"
	for setting, want := range map[string]string{
		"":                         "vi|+7|" + file + "|",
		"nano -T 2 --rcfile 'a b'": "nano|-T|2|--rcfile|a b|+7|" + file + "|",
		dir + "/nano":              "nano|+7|" + file + "|",
		"'" + dir + "/code' -w":    "code|-w|--goto|" + file + ":7|",
	} {
		t.Setenv("EDITOR", setting)
		editor, err := Editor(file, 7)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := editor.Output(); string(got) != want {
			t.Errorf("EDITOR=%s: got %s (%v), want %s", setting, got, err, want)
		}
	}
	t.Setenv("EDITOR", "nano 'open")
	if _, err := Editor(file, 7); err == nil {
		t.Error("an open quote was taken")
	}
}
