package adopting

import (
	"slices"
	"testing"

	"pvefleet/model"
)

// The real 3.0.2-rc07 plans these replacements after an import.
func TestAdoptForeseesWhatATelmateImportCannotRead(t *testing.T) {
	for resourceType, c := range map[string]struct {
		declared map[string]string
		config   model.GuestConfig
		want     []string
	}{
		model.TypeTelmateVM: {map[string]string{"name": "a"}, model.GuestConfig{"name": "a"}, []string{"full_clone"}},
		model.TypeTelmateLXC: {
			map[string]string{"hostname": "a", "ostemplate": "local:vztmpl/a.tar.zst", "rootfs.0.storage": "ceph", "rootfs.0.size": "8G"},
			model.GuestConfig{"hostname": "a", "rootfs": "ceph:vm-101-disk-0,size=8G"}, []string{"ostemplate", "rootfs.0.storage"},
		},
	} {
		guest := model.Guest{Resource: model.Resource{Address: resourceType + ".a", Type: resourceType, Attributes: model.Attributes{}}}
		for path, text := range c.declared {
			guest.Attributes[path] = model.Value{Text: text}
		}
		guest.Spec, _ = model.SpecOf(guest.Resource)
		got := unreadableIn(firstApply(guest, model.LiveGuest{VMID: 101, Kind: guest.Kind, Node: "pve1"}, c.config))
		if slices.Sort(got); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", resourceType, got, c.want)
		}
	}
}
