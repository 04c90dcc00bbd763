package restoring

import (
	"slices"
	"strings"

	"pvefleet/model"
)

// identity distinguishes guests that have had the same VMID. A restore keeps these
// values. A new guest gets new ones unless the files set them.
type identity struct {
	UUID string
	MACs []string
}

func identityOf(config model.GuestConfig) identity {
	found := macsOf(config.Spec(model.LiveGuest{}))
	found.UUID = model.Properties(config["smbios1"])["uuid"]
	return found
}

func macsOf(spec model.Spec) (found identity) {
	for _, nic := range spec.NICs {
		if nic.MAC != "" {
			found.MACs = append(found.MACs, strings.ToUpper(nic.MAC))
		}
	}
	return found
}

// compare reports whether two identities are the same guest, and whether there is enough data to know.
func (m identity) compare(other identity) (same, known bool) {
	if m.UUID != "" && other.UUID != "" {
		return strings.EqualFold(m.UUID, other.UUID), true
	}
	shared := slices.ContainsFunc(m.MACs, func(mac string) bool { return slices.Contains(other.MACs, mac) })
	return shared, len(m.MACs) > 0 && len(other.MACs) > 0
}

func (m identity) match(other identity) bool {
	same, _ := m.compare(other)
	return same
}

func (m identity) differ(other identity) bool {
	same, known := m.compare(other)
	return known && !same
}
