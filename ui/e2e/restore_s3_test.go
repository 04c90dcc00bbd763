//go:build s3

package e2e

import "testing"

func TestS3RestorePushesTheEntryUnderTheLock(t *testing.T) {
	l := newS3Lab(t, startS3(t).String())
	l.loseAndRestore("db-01", 121, loss{edit: "remove db-01", steps: "Restore, State, Start, Plan"})
	l.expectWholeState()
}
