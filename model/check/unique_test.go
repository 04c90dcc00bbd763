package check

import (
	"testing"

	"pvefleet/model"
)

func TestWhatTwoGuestsMustNotShare(t *testing.T) {
	const (
		volume = "disk.0.path_in_datastore=vm-101-disk-0"
		mac    = "network_device.0.mac_address=BC:24:11:00:00:01"
		raw    = "disk.0.path_in_datastore=/dev/sdb"
		gpu    = "hostpci.0.id=0000:01:00"
	)
	for name, test := range map[string]struct {
		first, second []string
		want          string
	}{
		"a volume":                  {[]string{volume}, []string{volume, "node_name=pve2"}, "blocker duplicate-volume"},
		"on two datastores":         {[]string{volume}, []string{volume, "disk.0.datastore_id=ceph"}, ""},
		"kept by a stopped guest":   {[]string{volume, "started=false"}, []string{volume}, "warning duplicate-volume"},
		"taken by a stopped guest":  {[]string{volume}, []string{volume, "started=false"}, "blocker duplicate-volume"},
		"a raw disk on two nodes":   {[]string{raw}, []string{raw, "node_name=pve2"}, ""},
		"a MAC in either case":      {[]string{mac}, []string{"network_device.0.mac_address=bc:24:11:00:00:01"}, "blocker duplicate-mac"},
		"a MAC on two bridges":      {[]string{mac}, []string{mac, "network_device.0.bridge=vmbr1"}, "warning duplicate-mac"},
		"a device on unknown nodes": {[]string{gpu, "node_name=?"}, []string{gpu, "node_name=?"}, ""},
		"a UUID":                    {[]string{"smbios.0.uuid=a"}, []string{"smbios.0.uuid=a"}, "warning duplicate-uuid"},
		"a device":                  {[]string{gpu}, []string{gpu}, "warning duplicate-device"},
		"a device, taking turns":    {[]string{gpu}, []string{gpu, "started=false"}, ""},
		"a mediated device":         {[]string{gpu, "hostpci.0.mdev=a"}, []string{gpu, "hostpci.0.mdev=a"}, ""},
	} {
		if got := summary(checkGuests([]model.Guest{vm("a", 1, test.first...), vm("b", 2, test.second...)}, nil, nil)); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAVolumeThatOnlyTheStateNamesIsNotFree(t *testing.T) {
	const volume = "disk.0.path_in_datastore=vm-101-disk-0"
	findings := checkGuests([]model.Guest{vm("a", 1), vm("b", 2, volume)}, stateOf(vm("a", 1, volume)), nil)
	if !model.HasBlocker(findings) || findings[0].Code != "duplicate-volume" {
		t.Errorf("got %v", findings)
	}
}
