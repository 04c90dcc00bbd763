package check

import (
	"net/netip"
	"strings"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
)

// views indexes the declared, recorded and live guests, so that a check of n guests takes n steps.
type views struct {
	Fleet
	state  *model.State
	survey *model.Survey

	byAddress map[string]*model.Guest
	byVMID    map[int][]*model.Guest
	byName    map[string][]*model.Guest
	byIP      map[netip.Addr][]declaredNIC
	// validTags avoids checking a tag again for each guest that has it.
	validTags map[string]bool

	recordedAt   map[string]*model.RecordedGuest
	recordedByID map[int]*model.RecordedGuest
	// undeclared contains the guests in the state whose address is no longer declared, by name.
	undeclared map[string]*model.RecordedGuest

	liveByID   map[int]model.LiveGuest
	liveByName map[string][]model.LiveGuest
	liveByIP   map[netip.Addr][]liveNIC
}

// declaredNIC is a declared NIC with a static address.
type declaredNIC struct {
	guest *model.Guest
	index int
}

// liveNIC is a live guest that has an address. The NIC is blank when only the agent reported it.
type liveNIC struct {
	guest model.LiveGuest
	nic   model.NIC
}

func newViews(fleet Fleet, state *model.State, survey *model.Survey) *views {
	size := len(fleet.Guests)
	v := &views{
		Fleet: fleet, state: state, survey: survey, validTags: map[string]bool{},
		byAddress: make(map[string]*model.Guest, size), byVMID: make(map[int][]*model.Guest, size),
		byName: make(map[string][]*model.Guest, size), byIP: make(map[netip.Addr][]declaredNIC, size),
		recordedAt: map[string]*model.RecordedGuest{}, recordedByID: map[int]*model.RecordedGuest{},
		undeclared: map[string]*model.RecordedGuest{},
		liveByID:   map[int]model.LiveGuest{}, liveByName: map[string][]model.LiveGuest{}, liveByIP: map[netip.Addr][]liveNIC{},
	}
	for i := range fleet.Guests {
		v.indexDeclared(&fleet.Guests[i])
	}
	if state != nil {
		for i := range state.Guests {
			recorded := &state.Guests[i]
			v.recordedAt[recorded.Address], v.recordedByID[recorded.VMID] = recorded, recorded
			if v.byAddress[recorded.Address] == nil && recorded.Name != "" {
				v.undeclared[recorded.Name] = recorded
			}
		}
	}
	if survey != nil {
		for _, live := range survey.Guests {
			v.indexLive(live)
		}
	}
	return v
}

func (v *views) indexDeclared(guest *model.Guest) {
	v.byAddress[guest.Address] = guest
	if guest.VMID > 0 {
		v.byVMID[guest.VMID] = append(v.byVMID[guest.VMID], guest)
	}
	if guest.Name != "" {
		v.byName[guest.Name] = append(v.byName[guest.Name], guest)
	}
	for i, nic := range guest.NICs {
		for _, ip := range staticIPs(nic) {
			v.byIP[ip] = append(v.byIP[ip], declaredNIC{guest, i})
		}
	}
}

func (v *views) indexLive(live model.LiveGuest) {
	v.liveByID[live.VMID] = live
	if live.Name != "" {
		v.liveByName[live.Name] = append(v.liveByName[live.Name], live)
	}
	if config, read := v.survey.Configs[live.VMID]; read {
		for _, nic := range config.Spec(live).NICs {
			for _, ip := range staticIPs(nic) {
				v.liveByIP[ip] = append(v.liveByIP[ip], liveNIC{live, nic})
			}
		}
	}
	if ip, ok := staticIP(v.survey.Addresses[live.VMID].IP); ok && len(v.liveByIP[ip]) == 0 {
		v.liveByIP[ip] = []liveNIC{{guest: live}}
	}
}

func staticIPs(nic model.NIC) (ips []netip.Addr) {
	for _, setting := range []string{nic.IPv4, nic.IPv6} {
		if ip, ok := staticIP(setting); ok {
			ips = append(ips, ip)
		}
	}
	return ips
}

// recorded finds a guest in the state: at its address, or at an old one that a moved block may rename.
func (v *views) recorded(guest *model.Guest) *model.RecordedGuest {
	if recorded := v.recordedAt[guest.Address]; recorded != nil {
		return recorded
	}
	if recorded := v.recordedByID[guest.VMID]; guest.VMID > 0 && recorded != nil && v.byAddress[recorded.Address] == nil {
		return recorded
	}
	return v.undeclared[guest.Name]
}

// live finds the cluster's guest that is, or most likely is, this declared one.
func (v *views) live(guest *model.Guest) (model.LiveGuest, bool) {
	if recorded := v.recorded(guest); recorded != nil {
		live, ok := v.liveByID[recorded.VMID]
		return live, ok
	}
	if guest.VMID > 0 {
		live, ok := v.liveByID[guest.VMID]
		return live, ok && live.Kind == guest.Kind && (live.Name == guest.Name || guest.ImportID != "")
	}
	if sameName := v.liveByName[guest.Name]; len(sameName) == 1 && sameName[0].Kind == guest.Kind {
		return sameName[0], true
	}
	return model.LiveGuest{}, false
}

// isNew reports whether the guest is sure to be created by the next apply.
func (v *views) isNew(guest *model.Guest) bool {
	return v.state != nil && v.recorded(guest) == nil && guest.ImportID == ""
}

// tokenCanSee reports whether the token has the privilege that it needs to list path.
func (v *views) tokenCanSee(path, privilege string) bool {
	return v.survey.Permissions.Allows(path, privilege)
}

// mayCreate reports whether a resource whose type contains one of the words could create the named object.
func (v *views) mayCreate(name string, typeWords ...string) bool {
	for _, resource := range v.Resources {
		for _, word := range typeWords {
			if !strings.Contains(resource.Type, word) {
				continue
			}
			for _, path := range append(provider.For(resource.Type).Paths.FileName.All(), "name", "id") {
				if resource.Attributes.Text(path) == name || (path == "name" && resource.Attributes.Unknown(path)) {
					return true
				}
			}
		}
	}
	return false
}
