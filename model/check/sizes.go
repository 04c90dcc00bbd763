package check

import (
	"math"
	"slices"
	"strconv"

	"pvefleet/model"
	"pvefleet/model/attrpath"
	"pvefleet/model/internal/provider"
)

func (c *guestCheck) sizes() {
	guest := c.guest
	memoryPath, coresPath := guest.FactPath(model.FactMemory), guest.FactPath(model.FactCores)
	if memory, set := c.number(memoryPath); set && (memory < minMemoryMB || memory != math.Trunc(memory)) {
		c.report(problem{"invalid-memory", model.Blocker, memoryPath, guest.Attributes.Text(memoryPath), "Check the unit: 8 GiB is 8192."},
			"memory must be a whole number of MiB, at least %d, not %v", minMemoryMB, memory)
	}
	t := provider.For(guest.Type)
	if cores, set := c.number(coresPath); set && (cores < 1 || cores != math.Trunc(cores)) && (cores != 0 || !t.AllowsZeroCores) {
		c.report(problem{"invalid-cores", model.Blocker, coresPath, guest.Attributes.Text(coresPath), "Give it one core or more."},
			"cores must be a whole number, at least 1, not %v", cores)
	}
	diskPath := c.sizePath(0)
	if size, set := c.number(diskPath); set && size < 0 {
		c.report(problem{"invalid-disk", model.Blocker, diskPath, guest.Attributes.Text(diskPath), "Set its size in GiB."},
			"a disk cannot have the size %v", size)
	}
	if guest.MemoryMB > 0 && guest.BalloonMB > guest.MemoryMB {
		floor := strconv.Itoa(guest.BalloonMB)
		c.report(problem{"balloon-above-memory", model.Blocker, t.Paths.Balloon.In(guest.Attributes), floor + ">" + strconv.Itoa(guest.MemoryMB),
			"Lower the balloon minimum, or raise the memory."},
			"the balloon minimum of %d MiB is above its memory of %d MiB", guest.BalloonMB, guest.MemoryMB)
	}
}

func (c *guestCheck) number(path string) (float64, bool) {
	number, err := strconv.ParseFloat(c.guest.Attributes.Text(path), 64)
	return number, err == nil
}

func (c *guestCheck) disks() {
	existing, sure := c.existingDisks()
	for i, disk := range c.guest.Disks {
		// A container is recreated for any change to a mount point, which the impact rules report.
		if c.guest.Kind == model.KindLXC && i > 0 {
			break
		}
		if size, shrinks := shrinksFrom(disk, existing); shrinks && !c.ignores(c.sizePath(i)) {
			c.reportShrink(problem{code: "disk-shrink", severity: model.BlockerIf(sure)}, i, disk.Slot, size)
		}
	}
}

// reportShrink reports that the guest's i-th disk is smaller than the existing disk with this name and size.
func (c *guestCheck) reportShrink(at problem, i int, name string, size float64) {
	disk := c.guest.Disks[i]
	at.path, at.value, at.fix = c.sizePath(i), disk.Slot+"="+gigabytes(disk.SizeGB), "Use at least "+gigabytes(size)+"."
	c.report(at, "a disk cannot shrink: %s has %s, and the new size is %s", name, gigabytes(size), gigabytes(disk.SizeGB))
}

// existingDisks returns the disks that the guest has now, and whether an apply is certain to keep them.
func (c *guestCheck) existingDisks() (disks []model.Disk, sure bool) {
	guest := c.guest
	if recorded := c.recorded(guest); recorded != nil {
		if c.isReplaced(recorded) {
			return nil, false
		}
		disks, sure = recorded.Disks, recorded.Address == guest.Address
	}
	live, found := c.live(guest)
	if !found || c.survey.Configs[live.VMID] == nil || c.isNew(guest) {
		return disks, sure
	}
	// Prefer the cluster to the state: a disk may have been resized by hand.
	return c.survey.Configs[live.VMID].Spec(live).Disks, sure || (c.state == nil && live.VMID == guest.VMID && live.Node == guest.Node)
}

// isReplaced detects the obvious cases in which the guest is replaced, and so gets new disks.
func (c *guestCheck) isReplaced(recorded *model.RecordedGuest) bool {
	guest := c.guest
	t, node := provider.For(guest.Type), guest.FactPath(model.FactNode)
	keeps := t.Paths.Migrate.Bool(guest.Attributes, false) || t.At(guest.ProviderVersion).Effect(attrpath.Pattern(node)) == provider.Live
	moves := guest.Node != "" && guest.Node != recorded.Node && !keeps && !c.ignores(node)
	renumbered := guest.VMID > 0 && guest.VMID != recorded.VMID
	recloned := guest.CloneOf > 0 && guest.CloneOf != recorded.CloneOf && !c.ignores(t.Paths.CloneOf.In(guest.Attributes))
	return recorded.Tainted || moves || renumbered || recloned
}

// shrinksFrom compares whole GiB, as the provider does.
func shrinksFrom(disk model.Disk, existing []model.Disk) (float64, bool) {
	at := slices.IndexFunc(existing, func(other model.Disk) bool { return other.Slot == disk.Slot })
	if at < 0 || disk.Slot == "" || disk.SizeGB <= 0 {
		return 0, false
	}
	return existing[at].SizeGB, disk.SizeGB < math.Floor(existing[at].SizeGB)
}

func (c *guestCheck) sizePath(index int) string {
	if index < len(c.declaredDisks) {
		disk := c.declaredDisks[index]
		return disk.Field(disk.Size)
	}
	return c.guest.FactPath(model.FactDisk)
}

func gigabytes(size float64) string {
	return strconv.FormatFloat(math.Round(size*10)/10, 'f', -1, 64) + "G"
}
