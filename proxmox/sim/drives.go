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

// owned reports whether the guest's own volume is behind the drive, and not an ISO image or a bind mount.
func (d drive) owned() bool {
	return d.volume != "" && (d.options["media"] != "cdrom" || d.cloudInit())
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

func (g Guest) freeVolumeName() string {
	for n := 0; ; n++ {
		suffix := fmt.Sprintf("-%d-disk-%d", g.VMID, n)
		if !slices.ContainsFunc(slices.Collect(maps.Values(g.Config)), func(value string) bool { return strings.Contains(value, suffix) }) {
			return "vm" + suffix
		}
	}
}

func (g Guest) cloudInitVolume() string { return "vm-" + g.id() + "-cloudinit" }

// attach allocates the volume that a drive setting asks for, if it asks for one.
func (c *Cluster) attach(guest *Guest, key, setting string) (string, error) {
	d := parseDrive(setting)
	if before := parseDrive(guest.Config[key]); before.id() == d.id() {
		d.size = before.size
		return d.String(), nil
	}
	gibibytes, err := strconv.ParseFloat(d.volume, 64)
	if err != nil && d.volume != "cloudinit" {
		return d.String(), nil
	}
	if err := c.holdsDisks(guest, d.datastore); err != nil {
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
	guest.detach(key)
	d.volume = guest.freeVolumeName()
	return d.String(), nil
}

func (c *Cluster) holdsDisks(guest *Guest, name string) error {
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

// detach deletes a setting. A disk is kept as an unused volume.
func (g *Guest) detach(key string) {
	d := parseDrive(g.Config[key])
	delete(g.Config, key)
	if !isDrive(key) || !d.owned() || d.cloudInit() {
		return
	}
	for n := 0; ; n++ {
		if slot := "unused" + strconv.Itoa(n); g.Config[slot] == "" {
			g.Config[slot] = d.id()
			return
		}
	}
}

func (g Guest) namedDrive(r *request) (string, drive, error) {
	key := r.params["disk"]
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
	return c.startTask(r, "resize", guest.id(), func() error {
		if size < d.size {
			return errors.New("shrinking disks is not supported")
		}
		d.size = size
		guest.Config[key] = d.String()
		return nil
	}), nil
}

func (c *Cluster) moveDisk(r *request, guest *Guest) (any, error) {
	key, d, err := guest.namedDrive(r)
	target := r.params["storage"]
	if err = cmp.Or(err, c.holdsDisks(guest, target)); err != nil {
		return nil, err
	}
	if target == d.datastore {
		return nil, errors.New("you can't move to the same storage with same format")
	}
	return c.startGuestTask(r, guest, "move", func() error {
		if r.params["delete"] == "1" {
			delete(guest.Config, key)
		}
		guest.detach(key)
		d.datastore, d.volume = target, guest.freeVolumeName()
		guest.Config[key] = d.String()
		return nil
	}, fmt.Sprintf("create full clone of drive %s (%s)", key, d.id())), nil
}
