package impact

import (
	"cmp"
	"strings"
	"testing"

	"pvefleet/model"
)

// The recorded sweeps test the releases that were run. These cases cover the other releases, based on their source code,
// and what no apply shows: findings, paths and spellings.

const (
	telmateGuest = "proxmox_lxc_guest"
	treeDisk     = "disks.0.scsi.0.scsi1.0.disk.0"
	withTree     = "disk= " + treeDisk + ".size=20G " + treeDisk + ".storage=ceph "
	twoMounts    = `mountpoint.0.key=a mountpoint.0.slot=0 mountpoint.0.size=4G mountpoint.1.key=b mountpoint.1.slot=1 mountpoint.1.size=4G`
)

var telmateBases = map[string]string{
	model.TypeTelmateVM:  `name=web target_node=pve1 memory=2048 disk.0.slot=scsi0 disk.0.size=20G disk.0.storage=ceph`,
	model.TypeTelmateLXC: `hostname=proxy target_node=pve1 start=true rootfs.0.size=8G`,
	telmateGuest:         `name=proxy target_node=pve1 root_mount.0.size=8G`,
}

// settled is a VM as the provider leaves it, with nothing pending, after some "option=value" words.
func settled(words string) Cluster {
	config := model.GuestConfig{}
	const written = `agent=0 balloon=0 bios=seabios cores=1 cpu=host kvm=1 memory=2048 numa=0 scsihw=lsi sockets=1
		scsi0=ceph:vm-101-disk-0,size=20G `
	for word := range strings.FieldsSeq(written + words) {
		key, value, _ := strings.Cut(word, "=")
		if config[key] = value; value == "" {
			delete(config, key)
		}
	}
	return Cluster{Config: config, Pending: map[string]string{}}
}

type telmateCase struct {
	resourceType, version, before, after string
	options                              Options
	// want is the impact, then "?" if it is uncertain, "-slot" for each loss, and each finding's code.
	want string
}

func (c telmateCase) assess() Assessment {
	old := model.Resource{Type: cmp.Or(c.resourceType, model.TypeTelmateVM), ProviderVersion: c.version}
	old.Attributes = attributes(attributes(nil, telmateBases[old.Type]), c.before)
	next := old
	next.Attributes = attributes(old.Attributes, c.after)
	return Between(old, next, c.options)
}

func runTelmate(t *testing.T, cases map[string]telmateCase) {
	for name, c := range cases {
		assessment := c.assess()
		words := []string{string(assessment.Impact)}
		if assessment.Uncertain {
			words = append(words, "?")
		}
		for _, disk := range assessment.Lost {
			words = append(words, "-"+disk.Slot)
		}
		for _, finding := range assessment.Findings {
			words = append(words, finding.Code)
		}
		if got := strings.Join(words, " "); got != c.want {
			t.Errorf("%s: got %q, want %q, from %v", name, got, c.want, assessment.Differences)
		}
	}
}

func TestTelmateLetsTheClusterDecideOnARestart(t *testing.T) {
	plan := func(cluster Cluster) Options { return Options{Sides: Planned, Cluster: cluster} }
	waiting := settled("")
	waiting.Pending["cores"] = "4"
	runTelmate(t, map[string]telmateCase{
		"nothing read":    {after: "tags=a", want: "update may-restart"},
		"nothing pending": {after: "tags=a", options: plan(settled("")), want: "update"},
		"a block of defaults": {
			before: "cpu.0.cores=1 sockets=0 cpu.0.sockets=1", after: "cpu= sockets=", options: plan(settled("")),
			want: "update block-of-defaults",
		},
		"no CPU settings in the files": {
			before: "cpu.0.cores=1 cpu.0.sockets=1 cores=0 sockets=0", after: "cpu=", options: plan(settled("")), want: "update block-of-defaults",
		},
		"a cpu block goes":     {before: "cpu.0.cores=4 cores=0", after: "cpu=", options: plan(settled("cores=4")), want: "restart"},
		"earlier changes":      {after: "tags=a", options: plan(waiting), want: "restart restart-for-pending"},
		"an empty update":      {options: plan(waiting), want: "restart restart-for-pending"},
		"a stopped VM":         {before: "vm_state=stopped", after: "tags=a", options: plan(waiting), want: "update"},
		"the plan knows":       {before: "reboot_required=true", after: "tags=a", options: plan(Cluster{}), want: "restart restart-for-pending"},
		"the plan knows of no": {before: "reboot_required=false", after: "tags=a", options: plan(Cluster{}), want: "update"},
		"an older plan cannot": {
			version: "3.0.2-rc04", before: "reboot_required=false", after: "tags=a", options: plan(Cluster{}),
			want: "update may-restart",
		},
		"the read failed":     {after: "tags=a", options: plan(Cluster{Failed: true}), want: "unknown config-unread"},
		"an option is unset":  {after: "tags=a", options: plan(settled("balloon=")), want: "restart restart-for-unset"},
		"rc3 leaves it unset": {version: "3.0.1-rc3", after: "tags=a", options: plan(settled("balloon=")), want: "update"},
		"2.9 does not look":   {version: "2.9.14", before: "disk=", after: "tags=a", options: plan(waiting), want: "update"},
		"hotplug not read":    {before: "hotplug=memory", after: "memory=4096", want: "restart ?"},
		"hotplug read":        {before: "hotplug=memory", after: "memory=4096", options: plan(settled("hotplug=memory")), want: "update"},
		"hotplug off by hand": {before: "hotplug=memory", after: "memory=4096", options: plan(settled("hotplug=0")), want: "restart"},
		"hotplug=1":           {after: "memory=4096", options: plan(settled("hotplug=1")), want: "restart"},
	})
}

func TestTelmateByRelease(t *testing.T) {
	live := Options{Cluster: settled("")}
	const old, noReboot = "disk= disk.0.type=scsi disk.0.size=20G disk.0.storage=ceph", "automatic_reboot=false"
	runTelmate(t, map[string]telmateCase{
		"too old":            {version: "2.9.11", after: "tags=a", want: "unknown"},
		"too old, a loss":    {version: "2.9.11", before: old, after: "disk=", want: "unknown -scsi0"},
		"newer":              {version: "3.0.3", after: "sshkeys=a", options: live, want: "update"},
		"keys up to rc04":    {version: "3.0.2-rc04", after: "sshkeys=a", options: live, want: "restart"},
		"rc10 is after rc9":  {version: "3.0.1-rc10", before: "cpu.0.cores=1", after: "cpu.0.limit=1", options: live, want: "restart"},
		"a limit from rc02":  {version: "3.0.2-rc02", before: "cpu.0.cores=1", after: "cpu.0.limit=1", options: live, want: "update"},
		"an empty cpu block": {version: "3.0.1-rc9", before: "cpu.0.cores=1", after: "cpu=", options: live, want: "restart"},
		"EFI disk moved": {
			version: "3.0.2-rc08", before: "efidisk.0.storage=a", after: "efidisk.0.storage=b", options: live,
			want: "restart reboot-fails",
		},
		"EFI disk before":    {version: "3.0.2-rc07", before: "efidisk.0.storage=a", after: "efidisk.0.storage=b", want: "recreate -scsi0"},
		"EFI disk left out":  {before: "efidisk.0.storage=a", after: "efidisk=", want: ""},
		"power_state":        {after: "power_state=stopped", want: "stop"},
		"no reboot, rc04":    {version: "3.0.2-rc04", before: noReboot, after: "cores=2", want: "update reboot-pending"},
		"no reboot, rc05":    {version: "3.0.2-rc05", before: noReboot, after: "cores=2", want: "update reboot-forbidden"},
		"no reboot, rc08":    {version: "3.0.2-rc08", before: noReboot, after: "cores=2", want: "restart reboot-not-prevented"},
		"no reboot, rc09":    {version: "3.0.2-rc09", before: noReboot, after: "cores=2", want: "update reboot-forbidden"},
		"2.9 unsets the OS":  {version: "2.9.14", before: old + " qemu_os=l26", after: "qemu_os=", want: "restart"},
		"2.9 grows":          {version: "2.9.14", before: old, after: "disk.0.size=30G", want: "restart"},
		"2.9 keeps a disk":   {version: "2.9.14", before: old, after: "disk=", want: "update not-applied"},
		"2.9 takes a volume": {version: "2.9.14", before: old + " disk.0.volume=ceph:a", after: "disk.0.volume=ceph:b", want: "update -scsi0"},
		"3.0 files, as 2.9":  {version: "2.9.14", after: "disk.0.size=8G", options: live, want: "update -scsi0 disk-replaced"},
		"2.9 files, as 3.0":  {before: old, after: "disk.0.size=8G", options: live, want: "unknown"},
		"2.9 files in rc1":   {version: "3.0.1-rc1", before: old, after: "tags=a", options: live, want: "update -scsi0 undeclared-disk"},
	})
}

func TestTelmateLosses(t *testing.T) {
	extra := Options{Cluster: settled("scsi1=ceph:vm-101-disk-1,size=20G")}
	ignoring := extra
	ignoring.IgnoreChanges = []string{"disk"}
	const lxc = model.TypeTelmateLXC
	runTelmate(t, map[string]telmateCase{
		"shrunk in the tree": {before: withTree, after: treeDisk + ".size=8G", want: "restart ? -scsi1 disk-replaced"},
		"the same size":      {before: withTree, after: treeDisk + ".size=20480M", want: ""},
		"the other spelling": {before: withTree, after: "disks= disk.0.slot=scsi1 disk.0.size=20G disk.0.storage=ceph", want: ""},
		"an unknown size":    {before: withTree, after: treeDisk + ".size=?", want: "unknown may-restart"},
		"an unknown bus":     {before: withTree, after: "disks.0.scsi=?", want: "unknown may-restart"},
		"the tree ignored":   {before: withTree, after: "disks=", options: Options{IgnoreChanges: []string{"disks"}}, want: ""},
		"undeclared":         {after: "tags=a", options: extra, want: "update -scsi1 undeclared-disk"},
		"the blocks ignored": {after: "tags=a", options: ignoring, want: "update"},
		"its slot ignored":   {after: "disk.1.slot=scsi1 disk.1.type=ignore", options: extra, want: "update"},
		"the boot disk": {
			after: "disk.0.size=8G", options: Options{Cluster: settled("boot=order=scsi0")},
			want: "update -scsi0 disk-replaced boot-disk-removed",
		},
		"protected": {
			before: "protection=true", after: "disk=", options: Options{Cluster: settled("")},
			want: "update -scsi0 protected",
		},

		"the last mount point":  {resourceType: lxc, before: twoMounts, after: "mountpoint.1=", want: "update -mp1 reboot-pending"},
		"a volume written down": {resourceType: lxc, before: twoMounts, after: "mountpoint.1.volume=ceph:a", want: "update reboot-pending"},
		"the first mount point": {
			resourceType: lxc, before: twoMounts, after: "mountpoint.1= mountpoint.0.key=b mountpoint.0.slot=1",
			want: "update -mp0 -mp1 mount-volume-changed reboot-pending",
		},
		"a bind mount": {
			resourceType: lxc, before: "mountpoint.0.key=a mountpoint.0.slot=0 mountpoint.0.volume=/srv", after: "mountpoint=",
			want: "update reboot-pending",
		},
		"a mount shrunk": {
			resourceType: telmateGuest, before: "mounts.0.mp2.0.data.0.size=8G", after: "mounts.0.mp2.0.data.0.size=4G",
			want: "restart -mp2 disk-replaced",
		},
	})
}

func TestTelmateDifferencesPointAtWhatTheUserWrote(t *testing.T) {
	for _, c := range []struct{ before, after, path, oldPath, text string }{
		{withTree, treeDisk + ".size=30G", treeDisk + ".size", treeDisk + ".size", "scsi1 size 20G → 30G"},
		{withTree, "disks=", treeDisk, treeDisk, "scsi1 removed: size 20G, storage ceph"},
		{"cores=2", "cores=4", "cores", "cores", "cores 2 → 4"},
		{"cores=2", "cores= cpu.0.cores=4", "cpu.0.cores", "cores", "cores 2 → 4"},
		{"cpu_type=host", "cpu.0.type=kvm64", "cpu.0.type", "cpu_type", "CPU type host → kvm64"},
		{"network.0.id=3", "network.0.tag=20", "network.0.tag", "network.0.tag", "net3 VLAN (unset) → 20"},
		{"tags=a;b", "tags=b,c", "tags", "tags", "tags +c -a"},
		{"", "cipassword=hunter22", "cipassword", "cipassword", "password (unset) → (sensitive)"},
	} {
		found := telmateCase{before: c.before, after: c.after}.assess().Differences
		if len(found) != 1 || found[0].Path != c.path || found[0].OldPath() != c.oldPath || found[0].String() != c.text {
			t.Errorf("%s, then %s: got %#v, want %q at %s", c.before, c.after, found, c.text, c.path)
		}
	}
}
