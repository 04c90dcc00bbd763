package editing

import (
	"strings"
	"testing"

	"pvefleet/model"
)

func blockOf(resourceType string, lines ...string) string {
	return "resource \"" + resourceType + "\" \"web\" {\n" + strings.Join(lines, "\n") + "\n}\n"
}

func nested(name string, lines ...string) string {
	return name + " {\n" + strings.Join(lines, "\n") + "\n}"
}

func addingWith(assignments ...string) operation {
	request := AddRequest{Name: "api", Like: "web", Assignments: setRequest("", assignments...).Assignments}
	return func(e Editor) (*Proposal, error) { return e.Add(request) }
}

func TestACopyGetsADiskOfItsOwn(t *testing.T) {
	w := caseBench(t, "add-copies-disk-path")
	copied := w.guestIn(w.wantEdit(addEdit("files2", "files"), "vm-320-disk-0").After, "files2")
	if copied.Attributes.Has("disk.0.path_in_datastore") || copied.DiskGB() != 40 || copied.VMID != 321 {
		t.Errorf("got %v", copied.Attributes)
	}
	shared := w.proposed(changing("files2", "disk.path_in_datastore=vm-320-disk-0", false)(w.editor()))
	if shared.finding("duplicate-volume").Severity != model.Blocker {
		t.Errorf("got %v", shared.Findings)
	}
}

func TestACopySharesNothingThatMustBeUnique(t *testing.T) {
	vm := func(lines ...string) string { return blockOf(model.TypeVM, append(lines, `name = "web"`)...) }
	container := func(lines ...string) string {
		return blockOf(model.TypeContainer, append(lines, nested("initialization", `hostname = "web"`))...)
	}
	telmate := func(lines ...string) string { return blockOf(model.TypeTelmateVM, append(lines, `name = "web"`)...) }
	inMap := func(fields string, lines ...string) string {
		return "locals { vms = { web = { " + fields + " } } }\n" + vmWith(append(lines, "for_each = local.vms", "name = each.key")...)
	}
	gpus := func(each, id string) string {
		return nested(`dynamic "hostpci"`, "for_each = "+each, nested("content", "id = "+id))
	}
	// want lists the copy's attributes: "path=value", or "path=" for nothing at that path.
	for name, test := range map[string]struct{ root, want string }{
		"a raw disk": {
			vm(nested("disk", `interface = "scsi0"`), nested("disk", `datastore_id = ""`, `path_in_datastore = "/dev/sdb"`)),
			"disk.0.interface=scsi0 disk.1=",
		},
		"another guest's disk": {
			vm(nested("disk", "size = 8", "path_in_datastore = terraform_data.d.output")) + `resource "terraform_data" "d" {}`,
			"disk.0.size=8 disk.0.path_in_datastore=",
		},
		"PCI and USB": {
			vm(nested("hostpci", `id = "0000:01:00"`), nested("hostpci", `id = "0000:02:00"`, `mdev = "a"`), nested("usb", `host = "1-2"`)),
			"hostpci.0.mdev=a hostpci.1= usb=",
		},
		"serials": {
			vm(nested("smbios", `serial = "ds=nocloud;h=web"`),
				nested("disk", `serial = "DATA09"`), nested("disk", `interface = "scsi1"`, `serial = "DATA10"`)),
			"smbios.0.serial=ds=nocloud;h=api disk.0.serial=DATA12 disk.1.serial=DATA11",
		},
		"the host of provisioners": {telmate(`ipconfig0 = "ip=10.0.0.5/24"`, `ssh_forward_ip = "10.0.0.5"`), "ssh_forward_ip=10.0.0.6"},
		"a cloud-init source":      {vm(nested("smbios", `serial = "ds=nocloud"`)), "smbios.0.serial=ds=nocloud"},
		"mount points": {
			container(nested("mount_point", `volume = "zfs:subvol-101-disk-1"`, `size = "8G"`), nested("mount_point", `volume = "/tank/web"`),
				nested("mount_point", `volume = "/tank/media"`, "read_only = true"), nested("mount_point", `volume = "zfs"`)),
			"mount_point.0.volume=zfs mount_point.0.size=8G mount_point.1.volume=/tank/media mount_point.2.volume=zfs mount_point.3=",
		},
		"a container's devices": {
			container(nested("device_passthrough", `path = "/dev/ttyUSB0"`), nested("device_passthrough", `path = "/dev/net/tun"`)),
			"device_passthrough.0.path=/dev/net/tun device_passthrough.1=",
		},
		"Telmate's tree of disks": {
			telmate(nested("disks", nested("scsi", nested("scsi0", nested("disk", `wwn = "0x5000c500a1b2c3df"`)),
				nested("scsi1", nested("passthrough", `file = "/dev/sdb"`))))),
			"disks.0.scsi.0.scsi0.0.disk.0.wwn=0x5000c500a1b2c3e0 disks.0.scsi.0.scsi1=",
		},
		"Telmate's devices": {
			telmate(nested("pcis", nested("pci0", nested("raw", `raw_id = "0000:01:00"`))), nested("network", `macaddr = "BC:24:11:00:00:0F"`)),
			"pcis= network.0.macaddr=BC:24:11:00:00:10",
		},
		"Telmate's mount points": {
			blockOf(model.TypeTelmateLXC, `hostname = "web"`, nested("mountpoint", `storage = "/srv/a"`, `volume = "/srv/a"`),
				nested("mountpoint", `storage = "zfs"`, `volume = "zfs:subvol-101-disk-1"`)),
			"mountpoint.0.storage=zfs mountpoint.0.volume= mountpoint.1=",
		},
		"a list in an entry":   {inMap(`gpus = ["0000:01:00", "0000:02:00"]`, gpus("each.value.gpus", "hostpci.value")), "hostpci="},
		"a field in an entry":  {inMap(`gpu = "0000:01:00"`, gpus("each.value.gpu == null ? [] : [1]", "each.value.gpu")), "hostpci="},
		"a switch in an entry": {inMap("gpu = true", gpus("each.value.gpu ? [1] : []", `"0000:01:00"`)), "hostpci="},
		"a volume in an entry": {
			inMap(`path = "vm-1-disk-0"`, nested("disk", "size = 8", "path_in_datastore = each.value.path")),
			"disk.0.size=8 disk.0.path_in_datastore=",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := benchOf(t, map[string]string{"main.tf": test.root})
			proposal := w.proposed(addEdit("api", "web")(w.editor()))
			got := w.guestIn(proposal.After, "api").Attributes
			for want := range strings.FieldsSeq(test.want) {
				if path, text, _ := strings.Cut(want, "="); got.Text(path) != text || text == "" && got.Has(path) {
					t.Errorf("want %s in\n%s", want, proposal.Diff)
				}
			}
			if len(proposal.touched) != 1 || proposal.Blocked() || proposal.finding("copy-shares").Code != "" {
				t.Errorf("it changes %v, with %v", proposal.touched, proposal.Findings)
			}
		})
	}
}

func TestEachCopyGetsAUUIDOfItsOwn(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": blockOf(model.TypeVM, `name = "web"`,
		nested("smbios", `uuid = "6f1c0f4e-5b1a-4c58-9d0e-0a4f5f6b7c8d"`))})
	seen := map[string]bool{}
	for _, guest := range w.proposed(w.editor().Add(AddRequest{Name: "web-2", Like: "web", Count: 3})).After.Guests() {
		seen[guest.Attributes.Text("smbios.0.uuid")] = true
	}
	if len(seen) != 4 || seen[""] {
		t.Errorf("got %v", seen)
	}
}

func TestACopyKeepsTheDeviceThatItIsGiven(t *testing.T) {
	root := blockOf(model.TypeVM, `name = "web"`, `node_name = "pve1"`, nested("hostpci", `id = "0000:01:00"`))
	for assignment, want := range map[string]string{
		"hostpci.id=0000:02:00": "0000:02:00", "hostpci.id=0000:01:00": "0000:01:00", "node=pve2": "0000:01:00",
	} {
		w := benchOf(t, map[string]string{"main.tf": root})
		if got := w.guestIn(w.proposed(addingWith(assignment)(w.editor())).After, "api").Attributes.Text("hostpci.0.id"); got != want {
			t.Errorf("%s gives %q", assignment, got)
		}
	}
}

func TestWhatACopyCannotHelpSharingIsNamed(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": "locals { vms = { web = {} } }\n" +
		vmWith("for_each = local.vms", "name = each.key", nested("disk", `path_in_datastore = "vm-1-disk-0"`))})
	proposal := w.proposed(addEdit("api", "web")(w.editor()))
	if !proposal.Blocked() || !strings.Contains(proposal.finding("copy-shares").Fix, "differ for each guest, at main.tf:6") {
		t.Errorf("got %v", proposal.Findings)
	}
}

func TestACopyGetsItsOwnAddressBesideAReference(t *testing.T) {
	for name, variables := range map[string]string{"that is not known": "", "that is known": `gateway = "192.0.2.1"`} {
		t.Run(name, func(t *testing.T) {
			w := caseBench(t, "add-duplicates-address")
			w.write("terraform.tfvars", variables)
			wanted := func(address string) []string {
				return []string{`"ip=` + address + `/24,gw=${var.gateway}" provisioner "remote-exec" ` +
					`{ inline = ["hostname"] connection { host = "` + address + `"`}
			}
			w.wantEdit(addEdit("web2", "web1"), append(wanted("192.0.2.21"), wanted("192.0.2.22")...)...)
			w.wantEdit(addEdit("web3", "web1"), wanted("192.0.2.23")...)
			w.wantEdit(func(e Editor) (*Proposal, error) {
				return e.Add(AddRequest{Name: "web4", Like: "web1", Assignments: []Assignment{{Field: "ip", Text: "192.0.2.50/24"}}})
			}, wanted("192.0.2.50")...)
			w.wantEdit(changing("web2", "ip=192.0.2.60/25", false), `"ip=192.0.2.60/25,gw=${var.gateway}"`)
		})
	}
}

func TestAProvisionerOfACopyPointsAtTheCopy(t *testing.T) {
	const variables = "variable \"ip\" { default = \"10.0.0.21\" }\nvariable \"net\" { default = \"10.0.0\" }\n"
	for name, test := range map[string]struct{ command, want string }{
		"in a command":    {`"ssh 10.0.0.21 ping 10.0.0.210"`, `"ssh 10.0.0.22 ping 10.0.0.210"`},
		"in a heredoc":    {"<<EOT\nssh 10.0.0.21 ${self.name} ${var.ip}\nEOT", "ssh 10.0.0.22 ${self.name} 10.0.0.22 EOT"},
		"from a variable": {"var.ip", `command = "10.0.0.22"`},
		"put together":    {`"${var.net}.21"`, `command = "${var.net}.22"`},
		"by its VMID":     {`"sleep 101; qm guest exec 101 ls"`, `"sleep 101; qm guest exec 102 ls"`},
		"on its node":     {`"lxc-stop -n 101; vzdump 101; zfs list vm-101-disk-0"`, `"lxc-stop -n 102; vzdump 102; zfs list vm-102-disk-0"`},
		"by its name":     {`"ssh root@web.lan apt install web; curl https://web.io"`, `"ssh root@api.lan apt install web; curl https://web.io"`},
		"by its resource": {"proxmox_vm_qemu.web.ssh_host", "proxmox_vm_qemu.api.ssh_host"},
	} {
		t.Run(name, func(t *testing.T) {
			w := benchOf(t, map[string]string{"main.tf": variables + blockOf(model.TypeTelmateVM, `name = "web"`, "vmid = 101",
				`ipconfig0 = "ip=${var.ip}/24"`, `nameserver = "10.0.0.21"`, nested(`provisioner "local-exec"`, "command = "+test.command))})
			proposal := w.wantEdit(addEdit("api", "web"), test.want, `default = "10.0.0.21"`, `!nameserver = "10.0.0.22"`)
			if countDiffLines(proposal.Diff, "-") > 0 {
				t.Errorf("the original was changed:\n%s", proposal.Diff)
			}
		})
	}
}

func TestAProvisionerOfACopyDropsWhatTheOriginalsNameAndVMIDComeFrom(t *testing.T) {
	const locals = "locals {\nid = 101\nhost = \"web\"\nwait = 101\n}\n"
	command := `"halt ${local.id}; sleep ${local.wait}; ping 10.0.0.${local.id}; drain ${local.host}"`
	benchOf(t, map[string]string{"main.tf": locals + blockOf(model.TypeTelmateVM, "name = local.host", "vmid = local.id",
		`ipconfig0 = "ip=10.0.0.101/24"`, nested(`provisioner "local-exec"`, "command = "+command))}).
		wantEdit(addingWith("ip=10.0.0.7/24"), command, `"halt 102; sleep 101; ping 10.0.0.7; drain api"`)
}

func TestAProvisionerThatCannotBeTurnedBlocksACopy(t *testing.T) {
	provisioner := nested(`provisioner "remote-exec"`, nested("connection", `host = "10.0.0.21"`))
	for root, edit := range map[string]operation{
		blockOf(model.TypeTelmateVM, `name = "web"`, `ipconfig0 = "ip=10.0.0.21/24"`, provisioner): addingWith("ip=dhcp"),
		`locals { vms = { web = "10.0.0.21/24" } }` + "\n" +
			vmWith("for_each = local.vms", "name = each.key", addressFrom("each.value"), provisioner): addingWith(),
	} {
		w := benchOf(t, map[string]string{"main.tf": root})
		got := w.proposed(edit(w.editor())).finding("provisioner-target")
		if got.Severity != model.Blocker || !strings.Contains(got.Fix, "connection.host") {
			t.Errorf("got %+v for\n%s", got, root)
		}
	}
}

func TestACountOfOneIsCopiedUnlessItCanGrow(t *testing.T) {
	w := caseBench(t, "add-to-count-of-one")
	fixed := w.files()["main.tf"]
	w.wantEdit(addEdit("mon02", "mon01"), `"mon02" { count = 1 name = "mon02" vmid = 331`, "ip=192.0.2.31/24", "!count = 2")
	w.wantEdit(addEdit("logs", "mon01"), `name = "logs" vmid = 332`)
	w.write("main.tf", strings.NewReplacer("330", "330 + count.index", "2.30", "2.3${count.index}").Replace(fixed))
	w.wantEdit(addEdit("mon02", "mon01"), "count = 2")
}

func TestAnAddressThatOnlyAnInventoryReadsIsRenumberedToo(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": "locals {\nvms = {\n" +
		"web = { ip = \"10.0.0.11\", dns = { address = \"10.0.0.2\" } }\ndb = { ip = \"10.0.0.12\", dns = { address = \"10.0.0.2\" } }\n}\n}\n" +
		vmWith("for_each = local.vms", "name = each.key")})
	w.wantEdit(addEdit("api", "web"), `api = { ip = "10.0.0.13", dns = { address = "10.0.0.2" } }`)
}

func TestACopyOfAnAddressThatIsNotKnownIsWarnedOf(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": "variable \"ip\" {}\n" + blockOf(model.TypeVM, `name = "web"`, addressFrom("var.ip"))})
	for _, assignments := range [][]string{nil, {"ip=10.0.0.5/24"}} {
		findings := w.proposed(addingWith(assignments...)(w.editor()))
		if warned := findings.finding("copy-address-unknown").Code != ""; warned != (assignments == nil) {
			t.Errorf("with %v: %v", assignments, findings.Findings)
		}
	}
}

func TestACopiedModuleCallWritesOutTheListsThatItMustNotShare(t *testing.T) {
	w := benchOf(t, map[string]string{
		"main.tf": "locals {\nmacs = [\"bc:24:11:00:00:01\"]\ngpus = [{ id = \"0000:01:00\" }]\n}\n" +
			nested(`module "web"`, `source = "./vm"`, `name = "web"`, "macs = local.macs", "gpus = local.gpus"),
		"vm/main.tf": "variable \"name\" {}\nvariable \"macs\" {}\nvariable \"gpus\" {}\n" + vmWith("count = 1", "name = var.name",
			nested("network_device", "mac_address = var.macs[count.index]"),
			nested(`dynamic "hostpci"`, "for_each = var.gpus", nested("content", "id = hostpci.value.id"))),
	})
	w.wantEdit(addEdit("api", "web"), `macs = ["bc:24:11:00:00:01"] gpus`, `name = "api" macs = ["bc:24:11:00:00:02"] gpus = []`)
}

func TestACopyOfRawArgumentsOrAnOwnSnippetIsWarnedOf(t *testing.T) {
	for setting, want := range map[string]string{
		`args = "-device vfio-pci,host=03:00.0"`: "args", `cicustom = "user=local:snippets/user-web.yml"`: "cicustom",
		`args = "-cpu host"`: "", `cicustom = "user=local:snippets/webservers.yml"`: "",
	} {
		w := benchOf(t, map[string]string{"main.tf": blockOf(model.TypeTelmateVM, `name = "web"`, setting)})
		if got := w.proposed(addingWith()(w.editor())).finding("copy-keeps").Path; got != want {
			t.Errorf("%s: got %q", setting, got)
		}
	}
}
