package diagnose

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestForcedPaths(t *testing.T) {
	for text, want := range map[string]string{
		`resource "a" "b" { ~ x = 1 -> 2 ~ cpu { ~ type = "a {" -> "b" # forces replacement } ~ y = 1 # forces replacement }`: "cpu.type y",
		`+ tpm_state { # forces replacement + version = "v2.0" # forces replacement }`:                                        "tpm_state",
		`~ keys = [ # forces replacement + "k = v", ] ~ nic = [ ~ { ~ mac = "a" -> "b" }, ] # forces replacement`:             "keys nic",
		`~ notes = <<-EOT a = { b } c { EOT ~ id = 1 -> 2 # forces replacement`:                                               "id",
		`~ keys = <<-EOT # forces replacement - ssh-rsa AAAA= a EOT ~ b = 1`:                                                  "keys",
		`~ disk { ~ size = 1 # forces replacement } ~ disk { ~ size = 2 # forces replacement } }  } ~ z = 1`:                  "disk.size",
	} {
		if got := strings.Join(forcedPaths(text), " "); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestEachForcedAttributeIsExplainedOnce(t *testing.T) {
	got := Text(`# proxmox_virtual_environment_vm.a must be replaced
  ~ node_name = "a" -> "b" # forces replacement
  ~ vm_id     = 1 -> 2 # forces replacement`, Context{})
	if len(got) != 2 || got[0].Code != "node-replaces-guest" || !strings.HasPrefix(got[1].Message, "The change to vm_id replaces") {
		t.Errorf("got %+v", got)
	}
}

func TestWholeTexts(t *testing.T) {
	for file, want := range map[string][]string{
		"efi-type":      {"attribute-replaces-guest", "efi_disk.type replaces proxmox_virtual_environment_vm.app", "disks is lost"},
		"bootdisk":      {"boot-disk-unplug", "import_from again", "--revert scsi0"},
		"pool-move":     {"pool-move", "pveum pool modify blue --vms 306 --delete 1"},
		"template-path": {"template-path", "STORAGE:vztmpl/"},
		"after-import":  {"import-replaces-guest", "[initialization[0].user_account, operating_system[0].template_file_id]"},
	} {
		content, err := os.ReadFile("testdata/texts/" + file + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		got := Text(string(content), Context{})
		lacks := func(words string) bool { return !strings.Contains(got[0].Message+got[0].Fix, words) }
		if len(got) != 1 || got[0].Code != want[0] || slices.ContainsFunc(want[1:], lacks) {
			t.Errorf("%s: got %+v", file, got)
		}
	}
}
