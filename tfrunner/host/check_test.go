package host

import (
	"context"
	"testing"
)

func TestCheckGetsItsVariablesAsDataAndTellsItsLastLine(t *testing.T) {
	env := []string{"PVEFLEET_NAME=a; exit 0"}
	err := Check(t.Context(), `echo first; echo "no $PVEFLEET_NAME" >&2; exit 7`, env)
	if err == nil || err.Error() != "exit status 7: no a; exit 0" {
		t.Errorf("got %v", err)
	}
	if err := Check(t.Context(), `test -n "$PVEFLEET_NAME"`, env); err != nil {
		t.Error(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if Check(ctx, "sleep 600", nil) == nil {
		t.Error("a check that was ended has passed")
	}
}
