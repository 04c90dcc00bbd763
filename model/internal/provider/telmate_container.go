package provider

import (
	"cmp"
	"slices"
	"strings"
)

var telmateContainer = &Type{
	Names: []string{"proxmox_lxc"}, Provider: telmate, Kind: Container, Import: telmateContainerImport, Refresh: telmateContainerRefresh,
	Paths: Paths{
		Name: "hostname", VMID: "vmid", Node: "target_node", Pool: "pool", Tags: "tags", Cores: "cores", Memory: "memory",
		Started: "start", Template: "template", Protection: "protection", Password: "password", Keys: "ssh_public_keys",
		// The template is named by its VMID before 3.0.1-rc7, and by its name since.
		CloneOf: "clone", CloneName: "clone", CloneFull: "full", Image: "ostemplate", Datastores: "clone_storage",
	},
	Disks: []DiskList{
		{At: "rootfs.0", SlotPrefix: "rootfs", Datastore: "storage", Size: "size", Volume: "volume"},
		{At: "mountpoint.*", SlotPrefix: "mp", SlotField: "slot", Datastore: "storage", Size: "size", MountPath: "mp", Volume: "volume"},
	},
	NICs: NICPaths{
		Device: "network.#", Bridge: "network.#.bridge", VLAN: "network.#.tag", MAC: "network.#.hwaddr", Firewall: "network.#.firewall",
		IPv4: "network.#.ip", Gateway: "network.#.gw", IPv6: "network.#.ip6", Gateway6: "network.#.gw6",
	},
	OffByDefault: true, TagsAsText: true, AllowsZeroCores: true, ImportID: "{node}/lxc/{vmid}", FailuresKnown: true,
	Privileges: telmateContainerPrivileges,
	Rules:      telmateContainerRules,
	Earlier: []Revision{
		{Span: Span{Before: "3.0.2-rc04"}, Edit: stopProtected},
		{Span: Span{Before: "3.0.2-rc02"}, Computed: []string{"tags"}},
		{Span: Span{Before: "3.0.1-rc7"}, Effects: byEffect(map[Effect]string{Replaces: "target_node"})},
		{Span: Span{Before: "3.0.1-rc2"}, NotComputed: []string{"tags"}},
		{Span: Span{Before: telmate3}, Defaults: map[string]string{"cores": "1"}},
	},
}

// The provider never restarts a proxmox_lxc. Changes that Proxmox cannot apply live stay pending.
var telmateContainerRules = Rules{
	Effects: byEffect(map[Effect]string{
		Replaces: `vmid ostemplate clone clone_storage password ssh_public_keys rootfs.storage`,
		NotKnown: `template mountpoint.key mountpoint.slot`,
		Live: `hostname description tags onboot startup protection pool hastate hagroup hookscript lock start target_node timeouts
			cores cpulimit cpuunits memory swap network arch cmode console features nameserver searchdomain ostype tty rootfs
			unprivileged bwlimit force full ignore_unpack_errors restore unique
			mountpoint.mp mountpoint.storage mountpoint.size mountpoint.volume mountpoint.acl mountpoint.backup mountpoint.quota
			mountpoint.replicate mountpoint.shared`,
	}),
	Defaults:    map[string]string{"arch": "amd64", "cmode": "tty", "console": "true", "cpuunits": "1024", "memory": "512", "tty": "2"},
	Computed:    strings.Fields(`vmid ostype mountpoint.volume network.hwaddr network.tag network.trunks network.type`),
	Readings:    strings.Fields(`id current_node unused rootfs.volume mountpoint.file network.id`),
	AlwaysShown: []string{"size", "storage", "bridge"},
	Labels: merged(telmateLabels, map[string]string{
		"ostemplate": "OS template", "clone": "template", "ssh_public_keys": "SSH keys", "rootfs.size": "disk size",
		"rootfs.storage": "disk datastore", "mountpoint.storage": "datastore", "mountpoint.mp": "path",
		"network.hwaddr": "MAC", "network.ip": "address", "network.gw": "gateway", "network.ip6": "IPv6 address", "network.gw6": "IPv6 gateway",
	}),
	Units: map[string]Unit{"memory": MiB, "swap": MiB, "rootfs.size": GiB, "mountpoint.size": GiB},
	Equivalents: map[string]func(before, after string) bool{
		"tags": sameTags, "description": sameTrimmed, "network.hwaddr": strings.EqualFold, "rootfs.size": sameSize, "mountpoint.size": sameSize,
	},
	Blocks: map[string]Block{
		"mountpoint": {Added: Live, Removed: Live, SlotField: "slot", SlotPrefix: "mp", Exact: true},
		"network":    {Added: Live, Removed: Live, SlotPrefix: "net"},
	},
	Power: Power{Cuts: func(u *Update) bool { return u.Changed("start") }},
	Refinements: []Rule{{On: "mountpoint.key", Each: func(u *Update, d *Difference) {
		if !u.After.Unknown(d.Path) {
			d.Effect = Live
		}
	}}},
	Checks: []Rule{
		{Once: detachMountPoints},
		{On: "rootfs.size mountpoint.size", Each: warnOfIgnoredShrink},
		{On: "target_node", Each: warnOfNoMigration},
		{On: "unprivileged", Each: warnOfNoEffect},
		{On: "hastate", Each: stopThroughHA},
		{Span: since3, On: "network", Each: warnOfRemovedNIC},
		{On: "mountpoint.storage", Each: func(u *Update, d *Difference) {
			if u.Running && !d.WasUnset {
				u.Report(Warning, "not-applied", d.Path,
					d.Text+": Proxmox does not move a running container's volume, and the provider hides the error",
					"Stop the container first.")
			}
		}},
		{On: "rootfs mountpoint", Each: refuseProtectedVolume},
		{Once: noteWaitingSettings},
	},
}

// detachMountPoints finds the mount points that lose their volume.
// The provider matches them by key, and creates a new volume for a new key.
func detachMountPoints(u *Update) {
	if !u.Changed("mountpoint") && !reordersMountPoints(u) || u.After.Unknown("mountpoint") {
		return
	}
	old, next := u.Before.Elements("mountpoint"), u.After.Elements("mountpoint")
	// If the files omit volume, Terraform keeps the state's value by index, so a block that moves up gets its neighbour's volume.
	volume := func(values Values, mount string) string {
		if declared := values.Text(mount + ".volume"); declared != "" || u.Planned || !slices.Contains(old, mount) {
			return declared
		}
		return cmp.Or(u.Before.Text(mount+".volume"), mount)
	}
	for _, mount := range old {
		at := slices.IndexFunc(next, func(other string) bool { return u.After.Text(other+".key") == u.Before.Text(mount+".key") })
		slot, own := "mp"+u.Before.Text(mount+".slot"), volume(u.Before, mount)
		switch {
		case at >= 0 && own == mount && pinsItsVolume(u, slot, next[at]):
		case at < 0 && !slices.ContainsFunc(next, func(other string) bool { return volume(u.After, other) == own && isNewKey(u, other) }):
			u.Lose(slot, "")
		case at >= 0 && volume(u.After, next[at]) != own && (volume(u.After, next[at]) != "" || next[at] != mount):
			u.Lose(slot, "")
			if u.Before.Text(mount+".slot") == u.After.Text(next[at]+".slot") {
				u.Report(Blocker, "mount-volume-changed", next[at],
					slot+" gets another volume, or its block moves into another's place: the provider detaches it, and then crashes",
					"Write its current volume into its block. To give it another, remove the block in an apply of its own first.")
			}
		}
	}
	replaceUnrecordedMounts(u, next)
}

// pinsItsVolume reports whether an edit only makes the current volume explicit. If the live volume is unknown, it assumes so.
func pinsItsVolume(u *Update, slot, mount string) bool {
	named := u.After.Text(mount + ".volume")
	return named != "" && cmp.Or(Properties(u.Cluster.Config[slot])[""], named) == named
}

func reordersMountPoints(u *Update) bool {
	return !u.IgnoreChanges.Touches("mountpoint") && slices.ContainsFunc(u.After.Elements("mountpoint"), func(mount string) bool {
		return u.Before.Text(mount+".key") != u.After.Text(mount+".key")
	})
}

func isNewKey(u *Update, mount string) bool {
	return !slices.ContainsFunc(u.Before.Elements("mountpoint"), func(old string) bool {
		return u.Before.Text(old+".key") == u.After.Text(mount+".key")
	})
}

// replaceUnrecordedMounts warns when a new block overwrites a live mount point with an empty volume.
// This happens after an import, because the provider reads mount points only if the state already has one.
func replaceUnrecordedMounts(u *Update, mounts []string) {
	for _, mount := range mounts {
		if !isNewKey(u, mount) || u.After.Text(mount+".volume") != "" || u.Before.Has(mount) {
			continue
		}
		slot := "mp" + u.After.Text(mount+".slot")
		if volume := Properties(u.Config()[slot])[""]; volume != "" && !strings.HasPrefix(volume, "/") {
			u.Lose(slot, "")
			u.Report(Warning, "disk-replaced", mount, slot+" is in use, and the provider puts an empty volume in its place",
				`Write volume = "`+volume+`" into its block.`)
		}
	}
}

func refuseProtectedVolume(u *Update, d *Difference) {
	reported := slices.ContainsFunc(u.Findings, func(f Finding) bool { return f.Code == "protected" })
	if u.Before.Bool("protection", false) && !reported && !d.Removed {
		u.Refuse(d, "protected", "Proxmox refuses to write a protected container's volumes",
			"Set protection = false and apply that on its own first.")
	}
}

func noteWaitingSettings(u *Update) {
	var labels []string
	for _, d := range u.Differences {
		cold := d.Within("arch cmode console features nameserver searchdomain ostype tty rootfs mountpoint")
		if cold && !d.Added && !d.Within("rootfs.size mountpoint.size mountpoint.storage mountpoint.key") {
			labels = append(labels, d.Label)
		}
	}
	if len(labels) > 0 && u.Running && !u.Stops {
		u.Report(Warning, "reboot-pending", "", "the change to "+strings.Join(labels, ", ")+" waits for a restart, which the provider never does",
			"Restart the container when convenient.")
	}
}
