package host

import (
	"os"
	"path/filepath"
	"testing"
)

func TestKnockTellsSilenceFromARefusal(t *testing.T) {
	for script, want := range map[string]string{
		`test "$*" = "-o BatchMode=yes -o ConnectTimeout=5 -- ops@192.0.2.1 true" || exit 255`: "",
		`echo "ops@192.0.2.1: Permission denied (publickey)." >&2; exit 255`:                   "",
		`echo "Host key verification failed." >&2; exit 255`:                                   "",
		`echo "true is not a command here"; exit 1`:                                            "",
		`printf 'A banner\r\nssh: connect to host: Connection refused\r\n' >&2; exit 255`:      "ssh: connect to host: Connection refused",
		`exit 255`: "no answer",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "ssh"), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", dir)
		if silence, err := Knock(t.Context(), "ops", "192.0.2.1"); err != nil || silence != want {
			t.Errorf("%s: got %q, %v; want %q", script, silence, err, want)
		}
	}
}
