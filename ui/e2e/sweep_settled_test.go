package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
)

// A wrong default in the rules would show a guest that nobody has edited as pending for ever.
func TestATelmateGuestAsCreatedIsInStepWithItsFiles(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(filepath.Join(sweepData, "telmate", "*", "*"+recordingSuffix))
	if len(paths) == 0 {
		t.Fatal("no recordings")
	}
	for _, path := range paths {
		recording := loadRecording(t, strings.TrimSuffix(path, recordingSuffix))
		files, _ := recording.roots(t)
		declared, recorded := map[string]model.Resource{}, map[string]model.Resource{}
		for _, guest := range files.Guests() {
			declared[guest.Address] = guest.Resource
		}
		for _, guest := range recording.state(t).Guests {
			recorded[guest.Address] = guest.Resource
		}
		for _, c := range recording.Cases {
			pending := impact.Between(recorded[c.Address], declared[c.Address], impact.Options{Sides: impact.Pending})
			// The simulator gives no size for an ISO image, so the provider records the CD-ROM as a disk.
			misread := slices.ContainsFunc(pending.Differences, func(d impact.Difference) bool { return d.Before == "iso" })
			if !c.NeedsCluster && !misread && pending.Impact != impact.None {
				t.Errorf("%s, %s: %v", path, c.Name, pending.Differences)
			}
		}
	}
}
