package check

import (
	"fmt"
	"strings"

	"pvefleet/model"
)

const (
	ipPath      = "initialization.0.ip_config.0.ipv4.0.address"
	gatewayPath = "initialization.0.ip_config.0.ipv4.0.gateway"
)

// guestOf builds a guest from "path=value" pairs. A value of ? is unknown, and an empty one unsets the path.
func guestOf(resourceType, key string, pairs ...string) model.Guest {
	attributes := model.Attributes{}
	for _, pair := range pairs {
		switch path, text, _ := strings.Cut(pair, "="); text {
		case "":
			delete(attributes, path)
		case "?":
			attributes[path] = model.Value{Unknown: true}
		default:
			attributes[path] = model.Value{Text: text}
		}
	}
	resource := model.Resource{Address: fmt.Sprintf("%s.this[%q]", resourceType, key), Type: resourceType, Attributes: attributes}
	spec, _ := model.SpecOf(resource)
	return model.Guest{Resource: resource, Spec: spec, Key: key}
}

// vm is a sound VM whose VMID and address end in number.
func vm(name string, number int, pairs ...string) model.Guest {
	return guestOf(model.TypeVM, name, append([]string{
		"name=" + name, fmt.Sprint("vm_id=", 100+number), "node_name=pve1", "cpu.0.cores=2", "memory.0.dedicated=4096",
		"clone.0.vm_id=9000", "clone.0.node_name=pve1", "disk.0.interface=scsi0", "disk.0.size=20", "disk.0.datastore_id=local-lvm",
		"network_device.0.bridge=vmbr0", fmt.Sprintf("%s=10.0.%d.%d/16", ipPath, number/200, 10+number%200), gatewayPath + "=10.0.0.1",
	}, pairs...)...)
}

func stateOf(guests ...model.Guest) *model.State {
	state := &model.State{}
	for _, guest := range guests {
		state.Guests = append(state.Guests, model.RecordedGuest{Resource: guest.Resource, Spec: guest.Spec})
	}
	return state
}

// cluster holds web-01, a template and three foreign guests, as an administrator sees them.
func cluster(changes ...func(*model.Survey)) *model.Survey {
	survey := &model.Survey{
		Permissions: model.Permissions{"/": {"VM.Audit": true, "Datastore.Audit": true, "SDN.Use": true}},
		Bridges:     map[string][]string{},
		Configs: map[int]model.GuestConfig{
			101:  {"scsi0": "local-lvm:vm-101-disk-0,size=20G", "net0": "bridge=vmbr0", "ipconfig0": "ip=10.0.0.11/16"},
			500:  {"net0": "bridge=vmbr0", "ipconfig0": "ip=10.0.0.50/16"},
			501:  {"net0": "bridge=vmbr0,ip=10.0.0.51/16"},
			9000: {"scsi0": "local-lvm:base-9000-disk-0,size=8G"},
		},
		Addresses: map[int]model.Address{502: {IP: "10.0.0.52", State: model.AddressOK}},
	}
	survey.Guests = []model.LiveGuest{
		{VMID: 101, Kind: model.KindVM, Name: "web-01", Node: "pve1", Status: "running"},
		{VMID: 500, Kind: model.KindVM, Name: "legacy", Node: "pve1", Status: "running"},
		{VMID: 501, Kind: model.KindLXC, Name: "dns", Node: "pve2", Status: "stopped"},
		{VMID: 502, Kind: model.KindVM, Name: "leased", Node: "pve2", Status: "running"},
		{VMID: 9000, Kind: model.KindVM, Name: "noble", Node: "pve1", Status: "stopped", Template: true},
	}
	for _, name := range []string{"pve1", "pve2", "pve3"} {
		node := model.Node{Name: name, Status: "online", Cores: 16, Memory: 64 * model.GiB, MemoryUsed: 16 * model.GiB}
		survey.Nodes = append(survey.Nodes, node)
		survey.Bridges[name] = []string{"vmbr0", "vmbr1"}
		survey.Storages = append(survey.Storages,
			model.Storage{Name: "local-lvm", Node: name, Content: []string{"images", "rootdir"}},
			model.Storage{Name: "local", Node: name, Content: []string{"iso", "vztmpl"}})
	}
	for _, change := range changes {
		change(survey)
	}
	return survey
}

func narrowToken(survey *model.Survey) { survey.Permissions = model.Permissions{} }
