package editing

import (
	"fmt"
	"strings"
	"testing"
)

func benchWithRepeatedBlocks(t *testing.T) workbench {
	return benchOf(t, map[string]string{"main.tf": `variable "admin" {
  default   = "operator"
  sensitive = true
}
resource "proxmox_virtual_environment_vm" "nas" {
  name      = "nas"
  node_name = "pve1"
  lifecycle {
    ignore_changes = [tags]
  }
  disk {
    interface = "scsi0"
    size      = 8
  }
  disk {
    interface         = "scsi1"
    size              = 20
    serial            = "DATA1"
    path_in_datastore = "vm-100-disk-1"
  }
  network_device {
    bridge = "vmbr0"
  }
  network_device {
    bridge      = "vmbr1"
    mac_address = "BC:24:11:00:00:01"
  }
  initialization {
    ip_config {
      ipv4 { address = "192.0.2.10/24" }
    }
    ip_config {
      ipv4 { address = "dhcp" }
    }
    user_account {
      username = var.admin
      password = "written"
      keys     = ["ssh-ed25519 AAAA"]
    }
  }
}
`})
}

func TestARepeatedBlockGetsOneMore(t *testing.T) {
	w := benchWithRepeatedBlocks(t)
	for _, c := range []struct{ assignment, block, want string }{
		{"disk+=", "disk.2.", "map[interface:scsi2 size:20]"},
		{`disk+={interface="sata0",size=5,speed={read=9}}`, "disk.2.", "map[interface:sata0 size:5 speed.0.read:9]"},
		{"network_device+=", "network_device.2.", "map[bridge:vmbr1]"},
		{"initialization.ip_config+=", "initialization.0.ip_config.2.", "map[ipv4.0.address:dhcp]"},
	} {
		proposal := w.proposed(w.editor().Set(setRequest("nas", c.assignment)))
		got := map[string]string{}
		for path, value := range w.guestIn(proposal.After, "nas").Attributes {
			if name, inside := strings.CutPrefix(path, c.block); inside {
				got[name] = value.Text
			}
		}
		if fmt.Sprint(got) != c.want || proposal.Blocked() || countDiffLines(proposal.Diff, "-") > 0 {
			t.Errorf("%s gives %v and %v\n%s", c.assignment, got, proposal.Findings, proposal.Diff)
		}
	}
}

func TestAnExtraDiskBlockNeedsASlot(t *testing.T) {
	w := benchWithRepeatedBlocks(t)
	if proposal := w.proposed(w.editor().Set(setRequest("nas", "disk.2.size=8"))); !proposal.Blocked() {
		t.Errorf("it can be saved without a slot: %v", proposal.Findings)
	}
	if proposal := w.proposed(w.editor().Set(setRequest("nas", "disk.2.size=8", "disk.2.interface=scsi5"))); proposal.Blocked() {
		t.Errorf("with a slot: %v", proposal.blockers())
	}
}

func TestASecretInABlockHidesOnlyItself(t *testing.T) {
	w := benchWithRepeatedBlocks(t)
	form, err := w.editor().Form("nas")
	w.must(err)
	var shown []string
	for _, field := range form.Fields {
		shown = append(shown, field.Label+"="+field.Text)
	}
	text := strings.Join(shown, "\n")
	if w.wantText(text, "address=192.0.2.10/24", "keys=ssh-ed25519 AAAA"); strings.Contains(text, "operator") {
		t.Errorf("the secret is shown in\n%s", text)
	}
}

func TestASensitiveValueBesideAPasswordIsHidden(t *testing.T) {
	w := benchOf(t, map[string]string{"main.tf": `locals {
  vms = { a = { login = { user = sensitive("operator"), password = "written", shell = "zsh" } } }
}
` + vmWith("for_each = local.vms", "name = each.key", "description = each.value.login.user")})
	form, err := w.editor().Form("a")
	w.must(err)
	for _, field := range form.Fields {
		if want := map[string]string{"shell": "zsh"}[field.Label]; strings.HasPrefix(field.Path, "login.") && field.Text != want {
			t.Errorf("%s shows %q", field.Path, field.Text)
		}
	}
	w.wantText(fmt.Sprint(form.Fields), "login.user", "zsh")
}
