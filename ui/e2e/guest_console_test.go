package e2e

import (
	"encoding/base64"
	"strings"
	"syscall"
	"testing"

	"pvefleet/proxmox/sim"
)

const keyLeaveConsole = "\x1d"

func (l *lab) noConsoleIsOpen() {
	l.t.Helper()
	l.eventually("the console is closed", func() bool { return l.cluster.OpenConsoles() == 0 })
}

func TestConsoleLogsInAndLeaves(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	vm := startTerminal(t, l.command("console", "web-01"), 100, 30).expect("Press Ctrl-] to leave", "web-01 login:")
	vm.send("ops", keyEnter).expect("Password:").send("not-shown", keyEnter).expect("ops@web-01:~$")
	// Ctrl-C is the guest's.
	vm.send("wrong", keyCtrlC, "ip a", keyEnter).expect("10.0.0.11/24").send(keyLeaveConsole).expect("Left the console of web-01")
	if vm.wait() != 0 || strings.Contains(vm.transcript(), "not-shown") {
		t.Errorf("it failed, or showed the password:\n%s", vm.screen())
	}
	l.noConsoleIsOpen()

	container := startTerminal(t, l.command("console", "205"), 100, 30).expect("proxy-01 login:")
	container.send("root", keyEnter, "x", keyEnter, "stty size", keyEnter).expect("30 100")
	l.cluster.Edit(205, func(g *sim.Guest) { g.Running = false })
	if container.expect("was closed").wait() != 0 {
		t.Errorf("a guest that stops is no failure:\n%s", container.screen())
	}
}

func TestConsoleSaysWhyItCannotOpen(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	link := l.cluster.Endpoint() + "#v1:0:=qemu%2F"
	l.run("console", "web-01", "--read-only").exits(3).says("--read-only allows no console")
	l.run("console", "legacy-01").exits(1).says("has no serial port", link+"500")
	l.run("console", "web-01").exits(2).says("needs a terminal")
	if got := decode[struct{ URL string }](l.run("console", "web-01", "--web", "--json", "--read-only").ok()).URL; got != link+"101" {
		t.Errorf("the link is %s", got)
	}
	must(t, l.cluster.Configure(500, map[string]string{"serial0": "socket"}))
	l.run("console", "legacy-01").exits(1).says("at its next reboot")
	l.cluster.Edit(102, func(g *sim.Guest) { g.Running = false })
	l.run("console", "web-02").exits(1).says("is stopped")
	if writes := l.cluster.Writes(); len(writes) > 0 {
		t.Errorf("it wrote to the cluster: %v", writes)
	}

	for want, faults := range map[string]sim.Faults{
		"VM.Console":         {MissingPrivileges: []string{"VM.Console"}},
		"refuses API tokens": {ConsoleRefusesTokens: true},
	} {
		l.cluster.SetFaults(faults)
		if term := startTerminal(t, l.command("console", "web-01"), 300, 24).expect(want, link+"101"); term.wait() != 1 {
			t.Errorf("the exit status is not 1:\n%s", term.screen())
		}
	}
}

func TestConsoleFromTheFleetTab(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	link := l.cluster.Endpoint() + "#v1:0:=qemu%2F"
	term := startTerminal(t, l.command(), 80, 24).expectMatch(`web-01.*running`).choose("web-01")
	term.send("t").expect("Press Ctrl-] to leave", "web-01 login:").send("q", keyEnter, "x", keyEnter).expect("q@web-01:~$")
	term.send(keyLeaveConsole).expect("Back from the console of web-01", "10.0.0.11")
	l.noConsoleIsOpen()
	term.act("Copy the web interface link").expect("Copied " + link + "101")
	term.choose("legacy-01").send("t").expect("has no serial port", link+"500").send("y").expect("Copied " + link + "500")
	l.eventually("the link is on the clipboard", func() bool {
		return strings.Contains(term.transcript(), base64.StdEncoding.EncodeToString([]byte(link+"500")))
	})
	term.send(keyEscape)

	// No key is lost to a console that the node has closed.
	term.expect("/ legacy-01").choose("proxy-01").send("t").expect("proxy-01 login:")
	l.cluster.Edit(205, func(g *sim.Guest) { g.Running = false })
	term.expect("was closed by its node").send("W").expect("Why is proxy-01 not up?", "it is stopped")
	term.send(":", "Start").expect("Start this guest").send(keyEscape).expect("r check again").send(keyEscape)

	term.expect("/ proxy-01").choose("web-02").send("t").expect("web-02 login:")
	must(t, term.process.Process.Signal(syscall.SIGTERM))
	term.wait()
	l.noConsoleIsOpen()

	readOnly := startTerminal(t, l.command("--read-only"), 80, 24).expectMatch(`web-01.*running`).choose("db-01")
	readOnly.send("t").expect("opened with --read-only").send("W").expect("db-01 is up at 10.0.0.21")
	if l.cluster.CountTasks("vncproxy", 121) != 0 {
		t.Error("a console was opened under --read-only")
	}
}
