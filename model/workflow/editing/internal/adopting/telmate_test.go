package adopting

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
)

func surveyOf(config model.GuestConfig) *model.Survey {
	return &model.Survey{Configs: map[int]model.GuestConfig{101: config}, Pending: map[int][]model.PendingChange{101: nil}}
}

// The impacts are those of the plans of 3.0.2-rc07.
func TestAdoptForeseesATelmateRestart(t *testing.T) {
	for name, c := range map[string]struct {
		declared, live map[string]string
		pending        []model.PendingChange
		status         string
		want           impact.Impact
	}{
		"nothing differs":  {want: impact.Update},
		"an unset option":  {live: map[string]string{"kvm": ""}, want: impact.Restart},
		"while stopped":    {live: map[string]string{"kvm": ""}, status: "stopped", want: impact.Update},
		"another CPU":      {live: map[string]string{"cpu": "kvm64"}, want: impact.Restart},
		"an empty CD-ROM":  {live: map[string]string{"ide2": "none,media=cdrom"}, want: impact.Restart},
		"a password":       {declared: map[string]string{"cipassword": "secret"}, want: impact.Restart},
		"a name server":    {declared: map[string]string{"nameserver": "10.0.0.1"}, want: impact.Restart},
		"declared stopped": {declared: map[string]string{"vm_state": "stopped"}, want: impact.Stop},
		"a pending change": {pending: []model.PendingChange{{Key: "ostype", Next: "other"}}, want: impact.Restart},
	} {
		attributes := model.Attributes{"name": {Text: "a"}, "full_clone": {Text: "false"}}
		for path, text := range c.declared {
			attributes[path] = model.Value{Text: text}
		}
		guest := model.Guest{Resource: model.Resource{Address: "a", Type: model.TypeTelmateVM, Attributes: attributes}}
		guest.ProviderVersion = "3.0.2-rc07"
		guest.Spec, _ = model.SpecOf(guest.Resource)
		survey := surveyOf(model.GuestConfig{
			"name": "a", "agent": "0", "balloon": "0", "bios": "seabios", "cores": "1", "cpu": "host", "kvm": "1", "memory": "512",
			"numa": "0", "scsihw": "lsi", "sockets": "1",
		})
		maps.Copy(survey.Configs[101], c.live)
		survey.Pending[101] = c.pending
		got := firstApply(guest, model.LiveGuest{VMID: 101, Kind: model.KindVM, Status: cmp.Or(c.status, "running")}, survey)
		if got.Impact != c.want {
			t.Errorf("%s: got %s for %+v, want %s", name, got.Impact, got.Differences, c.want)
		}
	}
}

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
		got := unreadableIn(firstApply(guest, model.LiveGuest{VMID: 101, Kind: guest.Kind, Node: "pve1"}, surveyOf(c.config)))
		if slices.Sort(got); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", resourceType, got, c.want)
		}
	}
}
