//go:build sweep

package e2e

import (
	"fmt"
	"maps"
	"strconv"
	"testing"

	"pvefleet/model"
	"pvefleet/model/impact"
	"pvefleet/proxmox/sim"
)

const telmateFleet = `terraform {
  required_providers {
    proxmox = { source = "telmate/proxmox", version = %q }
  }
}
provider "proxmox" {
  pm_api_url          = "%sapi2/json"
  pm_api_token_id     = %q
  pm_api_token_secret = %q
  pm_tls_insecure     = true
}
resource "proxmox_vm_qemu" "web" {
  vmid        = 101
  name        = "web"
  target_node = "pve1"
  clone       = "golden"
  memory      = 2048
  cores       = 2

  searchdomain = "lan"
  network {
    id     = 0
    model  = "virtio"
    bridge = "vmbr0"
  }
  disks {
    scsi {
      scsi0 {
        disk {
          size    = "20G"
          storage = "local-lvm"
        }
      }
    }
  }
}
`

func TestAdoptWithTelmateNeverLooksMilderThanItsPlan(t *testing.T) {
	t.Parallel()
	for _, release := range []string{"3.0.1-rc8", "3.0.2-rc07"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			l := newLab(t, unapplied, withUnmanaged(0), func(setup *labSetup) { setup.RealProvider = true })
			l.dir = t.TempDir()
			l.cluster.SetFaults(sim.Faults{PVE8: true})
			l.write("main.tf", fmt.Sprintf(telmateFleet, release, l.cluster.Endpoint(), sim.TokenID, sim.TokenSecret))
			l.cluster.Add(sim.NewTemplate(9000, "golden", "pve1", "local-lvm"))
			adopt, vmid := []string{"adopt", "--json"}, 500
			for name, options := range map[string]model.GuestConfig{
				"complete": {}, "pending": {}, "stopped": {}, "noted": {"description": "By hand"},
				"no-kvm": {"kvm": ""}, "no-cpu": {"cpu": ""}, "other-cpu": {"cpu": "kvm64"}, "sockets": {"sockets": "2"},
				"numa": {"numa": "1"}, "balloon": {"balloon": "1024"}, "uefi": {"bios": "ovmf"},
				"serial": {"serial0": "socket"}, "display": {"vga": "qxl"}, "controller": {"scsihw": "virtio-scsi-pci"},
				"no-tablet": {"tablet": "0"}, "no-hotplug": {"hotplug": "0"}, "args": {"args": "-no-hpet"}, "q35": {"machine": "q35"},
				"user": {"ciuser": "me"}, "dns": {"nameserver": "10.0.0.1"}, "address": {"ipconfig0": "ip=dhcp"},
				"cd": {"ide2": "none,media=cdrom"}, "rng": {"rng0": "source=/dev/urandom"}, "usb": {"usb0": "host=1234:5678"},
				"pci": {"hostpci0": "0000:01:00"}, "vcpus": {"vcpus": "1"}, "flags": {"cpu": "host,flags=+aes"}, "affinity": {"affinity": "0-1"},
				"cloud-init": {"ide2": "local-lvm:vm-500-cloudinit,media=cdrom"}, "no-dns": {"searchdomain": ""},
			} {
				vmid++
				config := model.GuestConfig{
					"name": name, "memory": "2048", "cores": "2", "sockets": "1", "cpu": "host", "agent": "0", "balloon": "0", "bios": "seabios",
					"kvm": "1", "numa": "0", "scsihw": "lsi", "ostype": "l26", "searchdomain": "lan",
					"scsi0": fmt.Sprintf("local-lvm:vm-%d-disk-0,size=20G", vmid),
					"net0":  fmt.Sprintf("virtio=BC:24:11:00:00:%02X,bridge=vmbr0", vmid-500),
				}
				maps.Copy(config, options)
				maps.DeleteFunc(config, func(_, value string) bool { return value == "" })
				l.cluster.Add(sim.Guest{VMID: vmid, Kind: model.KindVM, Node: "pve1", Running: name != "stopped", Config: config})
				if adopt = append(adopt, strconv.Itoa(vmid)); name == "pending" {
					must(t, l.cluster.Configure(vmid, model.GuestConfig{"ostype": "other"}))
				}
			}
			l.terraform("init").ok()
			foreseen := decode[applyReport](l.run(adopt...).ok()).impacts()
			planned := decode[applyReport](l.run("plan", "--json").ok()).impacts()
			if len(foreseen) != vmid-500 {
				t.Errorf("the edit shows only %v", foreseen)
			}
			for name := range foreseen {
				if impact.Impact(planned[name]).Rank() < impact.Impact(foreseen[name]).Rank() {
					t.Errorf("%s: the plan says %s, and the edit said %s", name, planned[name], foreseen[name])
				}
			}
		})
	}
}
