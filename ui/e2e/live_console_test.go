package e2e

import (
	"encoding/base64"
	"os"
	"strings"
	"testing"

	"pvefleet/proxmox/sim"
)

func TestTheLiveViewsWorkWithoutARootAfterALogin(t *testing.T) {
	t.Parallel()
	l := newLab(t, unapplied)
	dir := t.TempDir()
	failingSSH := "#!/bin/sh\necho \"no route for $*\" >&2\nexit 255\n"
	must(t, os.WriteFile(dir+"/ssh", []byte(failingSSH), 0o700))
	withoutCredentials := func(args ...string) *terminal {
		cmd := l.command(append([]string{"--endpoint", l.cluster.Endpoint()}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + dir, "HOME=" + l.home, "PROXMOX_VE_INSECURE=true"}
		return startTerminal(t, cmd, 80, 24)
	}

	console := withoutCredentials().expect("no credentials", "L log in")
	console.send("L").expect("API token").send(sim.Username, keyEnter).expect("Password of").send(sim.Password, keyEnter)
	console.expect("live", "10.20.0.10", "10.20.0.13").send("y").expect("Copied 10.20.0.10")
	console.send("s").expect("exit status 255", "no route for -- 10.20.0.10").send(keyEscape).expect("▌legacy-01")
	console.send(keyEnter).expect("DECLARED", "20G local-lvm").send("G").expect("▸10.20.0.10/16", "Recent tasks")
	console.send("2").expect("quorate", "9.0.3", "peak", "shared").send("j", keyEnter).expect("node:pve2", "▌legacy-02")
	console.send("3").expect("team-ops").send(keyEnter).expect("tag:team-ops")
	console.send("q").wait()
	transcript := console.transcript()
	copyAddress := "\x1b]52;c;" + base64.StdEncoding.EncodeToString([]byte("10.20.0.10"))
	if !strings.Contains(transcript, copyAddress) || strings.Contains(transcript, sim.Password) {
		t.Error("the address was not sent to the clipboard, or the password was shown")
	}

	command := withoutCredentials("status").expect("API token")
	command.send(sim.Token, keyEnter).expect("10.20.0.13")
	if command.wait() != 0 || strings.Contains(command.transcript(), sim.TokenSecret) {
		t.Errorf("status failed, or showed the token:\n%s", command.screen())
	}
}
