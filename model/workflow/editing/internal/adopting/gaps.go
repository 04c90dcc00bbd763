package adopting

import (
	"strconv"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// checkNumbering refuses a guest with a gap in its network devices, where the resource numbers them by position.
func checkNumbering(guest model.Guest, live model.GuestConfig) error {
	t := provider.For(guest.Type)
	list := t.DeviceAt(t.NICsIn(guest.Attributes).Device.Attribute(0))
	if list == nil || list.Pairing != provider.ByNumber {
		return nil
	}
	for i, nic := range live.Spec(model.LiveGuest{}).NICs {
		if slot := "net" + strconv.Itoa(i); live[slot] == "" {
			return model.Errorf(model.ErrRefused, "%s has no %s, and the provider numbers network devices by position, so it would detach "+
				"the one on %s and add another: move that device to %s in Proxmox first", guest.Label(), slot, nic.Bridge, slot)
		}
	}
	return nil
}
