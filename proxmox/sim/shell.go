package sim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"

	"pvefleet/model"
)

// shell is a fake login on a guest. It runs nothing.
type shell struct {
	cluster *Cluster
	console *console
	guest   *Guest
	user    string
}

// shellCommands answer from the simulated guest, under the cluster's lock. Arguments are ignored.
var shellCommands = map[string]func(shell) string{
	"hostname": func(s shell) string { return s.guest.Name() },
	"whoami":   func(s shell) string { return s.user },
	"uptime":   func(s shell) string { return "up " + model.ShortDuration(time.Since(s.guest.bootedAt)) },
	"clear":    func(shell) string { return "\x1b[H\x1b[2J" },
	"stty":     func(s shell) string { return fmt.Sprintf("%d %d", s.console.rows, s.console.columns) },
	"ip":       shell.addresses,
	"df": func(s shell) string {
		used, total := s.cluster.rootUsage(s.guest)
		return fmt.Sprintf("Size  Used  Mounted on\n%-5s %-5s /", total, used)
	},
	"cloud-init": func(s shell) string {
		if time.Since(s.guest.bootedAt) < s.cluster.faults.CloudInitFor {
			return "status: running"
		}
		if message, fails := s.cluster.faults.CloudInitErrors[s.guest.VMID]; fails {
			return "status: error\n" + message
		}
		return "status: done"
	},
}

func (s shell) addresses() string {
	var lines []string
	for _, device := range s.guest.interfaces(s.cluster.agentOf(s.guest) != AgentLinkLocal) {
		line := fmt.Sprintf("%-6s UP", device.Name)
		for _, address := range device.Addresses {
			line += fmt.Sprintf("  %s/%d", address.Address, address.Prefix)
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// runLogin is one login, up to its exit. It reports whether the console is still open.
func (c *Cluster) runLogin(line *consoleLine, s *console) (open bool) {
	guest, _ := c.Guest(s.vmid)
	terminal := term.NewTerminal(line, guest.Name()+" login: ")
	fmt.Fprint(terminal, "\nSimulated Linux. Any user and any password will do.\n\n")
	user, err := terminal.ReadLine()
	if user = strings.TrimSpace(user); err != nil || user == "" {
		return !line.closed
	}
	if _, err = terminal.ReadPassword("Password: "); err != nil {
		return !line.closed
	}
	known := "Commands: " + strings.Join(slices.Sorted(maps.Keys(shellCommands)), ", ") + ", exit"
	fmt.Fprintf(terminal, "\nWelcome to %s. %s\n\n", guest.Name(), known)
	terminal.SetPrompt(fmt.Sprintf("\x1b[1;32m%s@%s\x1b[0m:~$ ", user, guest.Name()))
	for {
		typed, err := terminal.ReadLine()
		name, _, _ := strings.Cut(strings.TrimSpace(typed), " ")
		switch command := shellCommands[name]; {
		case err != nil || name == "exit" || name == "logout":
			return !line.closed
		case command != nil:
			unlock := c.lock()
			output := command(shell{cluster: c, console: s, guest: cmp.Or(c.guests[s.vmid], &guest), user: user})
			unlock()
			fmt.Fprintln(terminal, output)
		case name != "":
			fmt.Fprintf(terminal, "%s: command not found. %s\n", name, known)
		}
	}
}
