package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestMaskingDamagesNothingElse(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	host := decode[struct {
		IP   string `json:"ansible_host"`
		User string `json:"ansible_user"`
	}](l.run("inventory", "--host", "web-01").ok())
	if host.IP == "" || host.User == "" {
		t.Fatalf("web-01 is %+v", host)
	}
	l.write("extra.tf", fmt.Sprintf(`variable "hidden" {
  sensitive = true
  default   = [%q, %q, "root", "running", "pve1", "token"]
}
`,
		host.User, host.IP))
	for _, command := range []string{"inventory --list", "inventory --host web-01", "inventory --format yaml", "inventory --format ssh"} {
		if shown := l.run(strings.Fields(command)...).ok().says(host.IP, host.User).output(); strings.Contains(shown, "(sensitive)") {
			t.Errorf("%s masks:\n%s", command, shown)
		}
	}
	l.run("status", "--json").ok().says(`"ip": "`+host.IP+`"`, `"node": "pve1"`, `"status": "running"`)
	l.write("run.log", "Error: Unsupported Terraform Core version")
	l.run("explain", "run.log").ok().says("The root's required_version")
}
