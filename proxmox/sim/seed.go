package sim

import (
	"fmt"
	"strconv"
	"time"

	"pvefleet/model"
)

// NewVM describes a running VM with cloud-init and a guest agent, for Cluster.Add.
// It has 2 cores, 2 GiB, a 20 GiB disk and a fixed address in 10.20.0.0/16.
func NewVM(vmid int, name, node string) Guest {
	return Guest{VMID: vmid, Kind: model.KindVM, Node: node, Running: true, Config: model.GuestConfig{
		"name": name, "cores": "2", "sockets": "1", "cpu": "x86-64-v2-AES", "memory": "2048",
		"agent": "1", "onboot": "1", "ostype": "l26", "boot": "order=scsi0", "scsihw": "virtio-scsi-pci",
		"scsi0":     fmt.Sprintf("local-lvm:vm-%d-disk-0,size=20G", vmid),
		"ide2":      fmt.Sprintf("local-lvm:vm-%d-cloudinit,media=cdrom", vmid),
		"net0":      "virtio=" + macAddress(vmid, 0) + ",bridge=vmbr0",
		"ipconfig0": "gw=10.20.0.1,ip=" + seededAddress(vmid),
	}}
}

// NewContainer describes a running container like the VM of NewVM.
func NewContainer(vmid int, name, node string) Guest {
	return Guest{VMID: vmid, Kind: model.KindLXC, Node: node, Running: true, Config: model.GuestConfig{
		"hostname": name, "arch": "amd64", "cores": "2", "memory": "2048", "swap": "512",
		"onboot": "1", "ostype": "debian", "unprivileged": "1",
		"rootfs": fmt.Sprintf("local-lvm:vm-%d-disk-0,size=20G", vmid),
		"net0":   "name=eth0,bridge=vmbr0,gw=10.20.0.1,hwaddr=" + macAddress(vmid, 0) + ",ip=" + seededAddress(vmid) + ",type=veth",
	}}
}

// NewTemplate describes a VM template with an 8 GiB disk on the datastore, and no cloud-init drive.
func NewTemplate(vmid int, name, node, datastore string) Guest {
	template := NewVM(vmid, name, node)
	template.Running = false
	template.Config["template"] = "1"
	template.Config["scsi0"] = fmt.Sprintf("%s:base-%d-disk-0,size=8G", datastore, vmid)
	delete(template.Config, "ide2")
	delete(template.Config, "ipconfig0")
	return template
}

func macAddress(vmid, device int) string {
	return fmt.Sprintf("BC:24:11:%02X:%02X:%02X", (device<<3^vmid>>16)&0xff, vmid>>8&0xff, vmid&0xff)
}

// seededAddress gives VMID 500 the address 10.20.0.10, and its neighbours those next to it.
func seededAddress(vmid int) string {
	const hostsPerBlock, blocks = 240, 250
	n := (vmid + hostsPerBlock*blocks - 500) % (hostsPerBlock * blocks)
	return fmt.Sprintf("10.20.%d.%d/16", n/hostsPerBlock, 10+n%hostsPerBlock)
}

func longAgo(vmid int) time.Time {
	return time.Now().Add(-time.Duration(24+vmid*37%900) * time.Hour)
}

// seed adds unmanaged guests. Every fourth is a container, and one in ten is stopped.
func (c *Cluster) seed(count int) {
	families := []string{"legacy", "build", "cache", "queue", "mail", "search", "metrics"}
	teams := []string{"team-ops", "team-data", "team-web"}
	for i := range count {
		vmid, family := 500+i, families[i/4%len(families)]
		if i >= 100 {
			vmid = 10000 + i
		}
		describe := NewVM
		if i%4 == 3 {
			describe = NewContainer
		}
		guest := describe(vmid, fmt.Sprintf("%s-%02d", family, i+1), nodeNames[i%len(nodeNames)])
		guest.Config["tags"] = normalTags(family + ";" + teams[i/4%len(teams)])
		guest.Config["memory"] = strconv.Itoa(2048 << (i / 4 % 2))
		guest.Running, guest.bootedAt = i%10 != 9, longAgo(vmid)
		c.guests[vmid] = &guest
	}
}
