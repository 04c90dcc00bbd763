package provider

import (
	"strings"

	"pvefleet/model/attrpath"
)

// Topic is the part of a guest that an attribute is about.
type Topic string

// The topics.
const (
	SizeTopic      Topic = "size"
	DisksTopic     Topic = "disks"
	NetworkTopic   Topic = "network"
	PlacementTopic Topic = "placement"
	CloudInitTopic Topic = "cloud-init"
	OtherTopic     Topic = "other"
)

// topics covers the guest types of both providers. A block's entry covers its fields, and the longest match wins.
var topics = byTopic(map[Topic]string{
	SizeTopic: `cpu cores sockets vcpus cpu_type cpulimit cpuunits numa memory balloon swap`,
	DisksTopic: `disk disks efi_disk efidisk tpm_state cdrom mount_point mountpoint mount mounts rootfs root_mount virtiofs
		scsi_hardware scsihw boot_order boot bootdisk clone.datastore_id clone_storage delete.disk`,
	NetworkTopic: `network_device network_interface network networks mac_addresses delete.network skip_ipv wait_for_ip
		initialization.ip_config initialization.dns ipconfig nameserver searchdomain dns`,
	PlacementTopic: `node_name target_node target_nodes migrate pool_id pool hastate hagroup vm_id vmid guest_id id`,
	CloudInitTopic: `initialization ciuser cipassword sshkeys cicustom ciupgrade ci_wait cloudinit_cdrom_storage`,
	OtherTopic:     `initialization.hostname`,
})

func byTopic(lists map[Topic]string) map[string]Topic {
	index := map[string]Topic{}
	for topic, list := range lists {
		for pattern := range strings.FieldsSeq(list) {
			index[pattern] = topic
		}
	}
	return index
}

// TopicOf returns what an attribute of this guest type is about.
func (t *Type) TopicOf(path string) Topic {
	for steps := strings.Split(attrpath.Pattern(path), "."); len(steps) > 0; steps = steps[:len(steps)-1] {
		// ipconfig0 to ipconfig15 are one entry. A container has no cloud-init.
		topic, listed := topics[strings.TrimRight(strings.Join(steps, "."), "0123456789")]
		if listed && (topic != CloudInitTopic || t.Kind == VM) {
			return topic
		}
	}
	return OtherTopic
}
