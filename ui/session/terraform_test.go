package session

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"pvefleet/model/config"
)

func TestReadingTheStateDoesNotEvaluateTheRootAgain(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("CHECKPOINT_DISABLE", "1")
	s := New(Options{Dir: t.TempDir(), Offline: true})
	write := func(text string) {
		if err := os.WriteFile(filepath.Join(s.Dir, "main.tf"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write("locals {}")
	if _, err := s.LoadRoot(); err != nil {
		t.Fatal(err)
	}
	write("locals {")
	_, err := s.State(t.Context())
	if _, evaluated := errors.AsType[*config.FileError](err); evaluated {
		t.Errorf("got %v", err)
	}
}
