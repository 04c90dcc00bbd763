package sim

import (
	"slices"

	"pvefleet/model"
)

func (c *Cluster) rootUsage(guest *Guest) (used, total model.Size) {
	total = model.Size(guest.Spec().DiskGB() * float64(model.GiB))
	if slices.Contains(c.faults.FullGuests, guest.VMID) {
		return total, total
	}
	return total / 4, total
}

// agentFileSystems lists the root, and a read-only image that is always full.
func (c *Cluster) agentFileSystems(r *request, guest *Guest) (any, error) {
	if _, err := c.agentPing(r, guest); err != nil {
		return nil, err
	}
	if c.agentOf(guest) == AgentRefusing {
		refusal := object{"class": "CommandNotFound", "desc": "Command guest-get-fsinfo has been disabled"}
		return object{"result": object{"error": refusal}}, nil
	}
	used, total := c.rootUsage(guest)
	return object{"result": []object{
		{"name": "sda1", "mountpoint": "/", "type": "ext4", "used-bytes": used, "total-bytes": total},
		{"name": "loop0", "mountpoint": "/snap/core/1", "type": "squashfs", "used-bytes": 64 * model.MiB, "total-bytes": 64 * model.MiB},
	}}, nil
}
