package sim

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
)

// importedSize is the virtual size of every disk image.
const importedSize = 2 * model.GiB

var driveFamilies = []string{"scsi", "virtio", "sata", "ide", "efidisk", "tpmstate", "rootfs", "mp"}

func isDrive(key string) bool { return slices.Contains(driveFamilies, family(key)) }

// drive is a disk, mount point or CD-ROM setting.
type drive struct {
	datastore, volume string
	size              model.Size
	options           map[string]string
}

func parseDrive(setting string) drive {
	d := drive{options: model.Properties(setting)}
	d.datastore, d.volume, _ = strings.Cut(cmp.Or(d.options[""], d.options["file"], d.options["volume"]), ":")
	d.size, _ = model.ParseSize(d.options["size"], model.Byte)
	return d
}

func (d drive) id() string { return strings.TrimSuffix(d.datastore+":"+d.volume, ":") }

func (d drive) String() string {
	if d.size > 0 {
		d.options["size"] = exactSize(d.size)
	}
	return propertyString(d.id(), d.options, "", "file", "volume", "import-from", "format")
}

func (d drive) cloudInit() bool { return strings.HasSuffix(d.volume, "cloudinit") }

func (d drive) cdrom() bool { return d.options["media"] == "cdrom" }

// owned reports whether the drive is the guest's own volume, not an ISO image or a bind mount.
func (d drive) owned() bool {
	return d.volume != "" && (!d.cdrom() || d.cloudInit())
}

func exactSize(size model.Size) string {
	for i, unit := range []model.Size{model.GiB, model.MiB, model.KiB} {
		if size%unit == 0 {
			return strconv.FormatInt(int64(size/unit), 10) + "GMK"[i:i+1]
		}
	}
	return strconv.FormatInt(int64(size), 10)
}

// drives yields the guest's own volumes by slot.
func (g Guest) drives(yield func(string, drive) bool) {
	for _, key := range slices.Sorted(maps.Keys(g.Config)) {
		if !isDrive(key) {
			continue
		}
		if d := parseDrive(g.Config[key]); d.owned() && !yield(key, d) {
			return
		}
	}
}

// freeVolumeName returns a name that neither the guest's volumes nor the given ones use.
func (g Guest) freeVolumeName(taken ...string) string {
	taken = append(g.volumes(), taken...)
	for n := 0; ; n++ {
		suffix := fmt.Sprintf("-%d-disk-%d", g.VMID, n)
		if !slices.ContainsFunc(taken, func(id string) bool { return strings.HasSuffix(id, suffix) }) {
			return "vm" + suffix
		}
	}
}

// volumes lists the IDs of the guest's data volumes: attached, pending or unused.
func (g Guest) volumes() []string {
	var ids []string
	for _, key := range g.keys() {
		if !isDrive(key) && family(key) != "unused" {
			continue
		}
		for _, setting := range []string{g.superseded[key], g.Config[key]} {
			if d := parseDrive(setting); d.owned() && !d.cloudInit() {
				ids = append(ids, d.id())
			}
		}
	}
	return ids
}

// keepUnused adds an unusedN entry for each of the volumes that is no longer attached.
func (g *Guest) keepUnused(volumes []string) {
	slots := g.copy()
	maps.DeleteFunc(slots.Config, func(key, _ string) bool { return family(key) == "unused" })
	attached := slots.volumes()
	maps.DeleteFunc(g.Config, func(key, id string) bool { return family(key) == "unused" && slices.Contains(attached, id) })
	for _, id := range volumes {
		for n := 0; !slices.Contains(g.volumes(), id); n++ {
			if slot := "unused" + strconv.Itoa(n); g.Config[slot] == "" {
				g.Config[slot] = id
			}
		}
	}
}

// changeDrive changes the volume in a slot, under any pending options too.
func (g *Guest) changeDrive(key string, change func(*drive)) {
	id := parseDrive(g.Config[key]).id()
	for _, settings := range []map[string]string{g.Config, g.superseded} {
		if d := parseDrive(settings[key]); d.id() == id {
			change(&d)
			settings[key] = d.String()
			g.write(d.id(), g.contents[id])
		}
	}
}

func (g Guest) cloudInitVolume() string { return "vm-" + g.id() + "-cloudinit" }

// attach allocates a new volume if the drive setting requests one.
func (c *Cluster) attach(guest *Guest, key, setting string, volumes []string) (string, error) {
	d := parseDrive(setting)
	if before := parseDrive(guest.Config[key]); before.id() == d.id() {
		d.size = before.size
		return d.String(), nil
	}
	gibibytes, err := strconv.ParseFloat(d.volume, 64)
	if err != nil && d.volume != "cloudinit" {
		return d.String(), nil
	}
	if err := c.checkDiskDatastore(guest, d.datastore); err != nil {
		return "", err
	}
	source := d.options["import-from"]
	switch {
	case d.cloudInit():
		d.volume, d.options["media"] = guest.cloudInitVolume(), "cdrom"
		return d.String(), nil
	case source != "" && !c.hasFile(guest.Node, source):
		return "", fmt.Errorf("volume '%s' does not exist", source)
	case source != "":
		d.size = importedSize
	case family(key) == "efidisk", family(key) == "tpmstate":
		d.size = 4 * model.MiB
	default:
		d.size = model.Size(gibibytes * float64(model.GiB))
	}
	d.volume = guest.freeVolumeName(volumes...)
	delete(guest.contents, d.id())
	return d.String(), nil
}

func (c *Cluster) checkDiskDatastore(guest *Guest, name string) error {
	store, err := c.datastore(name)
	switch {
	case err != nil:
		return err
	case guest.Kind == model.KindVM && !slices.Contains(store.content, "images"):
		return fmt.Errorf("storage '%s' does not support vm images", name)
	case guest.Kind == model.KindLXC && !slices.Contains(store.content, "rootdir"):
		return fmt.Errorf("storage '%s' does not support container directories", name)
	}
	return nil
}

func (g Guest) namedDrive(r *request) (string, drive, error) {
	key := cmp.Or(r.params["disk"], r.params["volume"])
	if !isDrive(key) || g.Config[key] == "" {
		return "", drive{}, fmt.Errorf("disk '%s' does not exist", key)
	}
	return key, parseDrive(g.Config[key]), g.unlocked()
}

func (c *Cluster) resize(r *request, guest *Guest) (any, error) {
	key, d, err := guest.namedDrive(r)
	if err != nil {
		return nil, err
	}
	text, relative := strings.CutPrefix(r.params["size"], "+")
	size, err := model.ParseSize(text, model.Byte)
	if err != nil {
		return nil, badParameter("size", "value does not match the regex pattern")
	}
	if relative {
		size += d.size
	}
	return c.startTask(r.actor, "resize", guest.id(), func() error {
		if size < d.size {
			return errors.New("shrinking disks is not supported")
		}
		guest.changeDrive(key, func(d *drive) { d.size = size })
		return nil
	}), nil
}

func (c *Cluster) moveDisk(r *request, guest *Guest) (any, error) {
	key, d, err := guest.namedDrive(r)
	target := r.params["storage"]
	if err = cmp.Or(err, c.checkDiskDatastore(guest, target)); err != nil {
		return nil, err
	}
	if target == d.datastore {
		return nil, errors.New("you can't move to the same storage with same format")
	}
	if r.params["delete"] == "1" && guest.inSnapshot(d.id()) {
		return nil, errors.New("you can't move a disk with snapshots and delete the source")
	}
	kind := map[model.Kind]string{model.KindVM: "qmmove", model.KindLXC: "move_volume"}[guest.Kind]
	return c.startTask(r.actor, kind, guest.id(), func() error {
		name := guest.freeVolumeName()
		if d.cloudInit() {
			name = d.volume
		}
		guest.changeDrive(key, func(d *drive) { d.datastore, d.volume = target, name })
		if r.params["delete"] != "1" && !d.cloudInit() {
			guest.keepUnused([]string{d.id()})
		}
		return nil
	}, fmt.Sprintf("create full clone of drive %s (%s)", key, d.id())), nil
}
