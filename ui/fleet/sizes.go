package fleet

import (
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/ui/kit"
)

// sizes has the widest value in the whole fleet for each variable column. The columns then do not move
// while the list scrolls, and a temporary value, such as a task's name, cannot push one off the screen.
type sizes struct {
	name, id, node, status, memory, address, tags int
	// guestName leaves out templates, whose long names may be cut where that keeps a column.
	guestName int
}

const (
	widestIPv4 = len("255.255.255.255")
	// widestTask has the room of "» snapshotting".
	widestTask = 14
)

func (z *sizes) measure(rows []row) {
	// Addresses arrive one by one, so their column never narrows.
	*z = sizes{status: kit.Width("● running"), address: max(z.address, len("agent off"))}
	var most model.LiveGuest
	for i := range rows {
		r := &rows[i]
		// Reading the live guest directly is much faster than calling the member's method for each fact.
		guest := r.Live
		if guest == nil {
			guest = &model.LiveGuest{VMID: r.VMID(), Node: r.Node(), Memory: r.Memory(), Tags: r.Tags(), Template: r.Template()}
		}
		if guest.Template {
			z.name, z.status = max(z.name, kit.Width(r.sortName)), kit.Width("◇ template")
		} else if len(r.sortName) > z.guestName {
			z.guestName = max(z.guestName, kit.Width(r.sortName))
		}
		most.VMID, most.Memory, z.node = max(most.VMID, guest.VMID), max(most.Memory, guest.Memory), max(z.node, len(guest.Node))
		z.address = max(z.address, r.addressWidth())
		tags := 0
		for _, tag := range guest.Tags {
			tags += len(tag) + 1
		}
		z.tags = max(z.tags, tags-1)
	}
	z.id, z.memory = len(strconv.Itoa(most.VMID)), len("500/512M")
	if most.Memory >= 100*model.GiB {
		z.memory = len("100.0/128G")
	}
}

// addressWidth has room for the declared address before the guest has answered.
func (r *row) addressWidth() int {
	if r.Declared == nil {
		return len(r.address.IP)
	}
	switch declared, _, _ := strings.Cut(r.Declared.IP(), "/"); {
	case r.Live == nil:
		return len(declared) + len("()")
	case r.address.IP != "" && r.address.IP != declared:
		return kit.Width(addressCell(*r).Text)
	default:
		return len(declared)
	}
}

// apply gives the columns their widths. A wider table cuts less before it shows a spare column.
func (z *sizes) apply(columns []kit.Column[row], width int) []kit.Column[row] {
	extra := max(width-78, 0)
	for i := range columns {
		c := &columns[i]
		switch strings.TrimRight(c.Title, "↑↓") {
		case nameTitle:
			c.Min, c.Width = min(max(z.guestName, 8), 14)+extra, max(z.name, z.guestName)
		case "ID":
			c.Width = z.id
		case nodeTitle:
			c.Min, c.Width = 6+extra/4, z.node
		case statusTitle:
			c.Min, c.Width = z.status, z.status
			if width >= paneFrom {
				c.Width = widestTask
			}
		case memoryTitle:
			c.Width = z.memory
		case addressTitle:
			c.Min, c.Width = min(z.address, widestIPv4+len("()")), max(z.address, widestIPv4)
		case syncTitle:
			c.Min, c.Width = len("edited: recreate")+min(extra/16, 2), len("drifted: protection")+extra/24
		case tagsTitle:
			c.Min, c.Width = 12, max(z.tags, 1)
		}
	}
	return columns
}
