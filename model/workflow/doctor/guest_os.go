package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/diagnose"
	"pvefleet/model/guestip"
)

// A file system is full with under 1% and under 1 GiB free, since 1% of a large one is still plenty.
const (
	fullPercent, nearlyFullPercent = 99, 90
	enoughRoom                     = model.GiB
)

// readOnlyTypes are always full.
var readOnlyTypes = []string{"squashfs", "iso9660", "udf", "cdfs", "erofs", "cramfs"}

func (g *guestExamination) booting() bool { return g.guest.Uptime < bootTime }

// inConsole tells the user how to open the guest's console, and what to do there.
func (g *guestExamination) inConsole(then string) model.Advice {
	if !g.isVM() || g.config.HasSerialPort() {
		return g.advice("To open its console, ", model.CommandConsole, ". "+then)
	}
	return g.advice("To open its screen in the web interface, ", model.CommandWebLink, ". "+then)
}

func (g *guestExamination) agent(_ context.Context, c *Check) {
	const install = "install qemu-guest-agent and run `systemctl enable --now qemu-guest-agent`"
	switch state := g.address.State; {
	case !g.isVM():
		c.skip("a container needs none")
	case g.addressErr != nil:
		g.cannotTell(c, g.addressErr)
	case state == model.AddressNoPermission:
		g.lacks(c, diagnose.AgentPrivilege(g.version), g.path())
	case state == model.AddressAgentOff && g.address.Detail != "":
		c.Summary = "refuses to list the addresses"
		c.add(model.Blocker, "agent-refuses", "In the guest, allow guest-network-get-interfaces in the agent's settings, or update it.",
			"the agent refuses to list its addresses: %s", g.Redactor.Text(g.address.Detail))
	case state == model.AddressAgentOff:
		c.Summary = "not enabled"
		c.add(model.Blocker, "agent-off", "In the guest, "+install+". Then enable the agent "+g.where()+". That needs a reboot.",
			"it runs and may be fine, but its guest agent is not enabled, so Proxmox cannot see its address")
	case state == model.AddressAgentSilent && g.booting():
		c.Summary = "no answer yet"
		c.advise(model.Blocker, "agent-booting", g.advice("Give it time: ", model.CommandWait, "."),
			"it started %s ago, and its agent does not answer yet", model.ShortDuration(g.guest.Uptime))
	case state == model.AddressAgentSilent:
		c.Summary = "no answer"
		fix := g.inConsole("If it has booted, " + install + ". If cloud-init should have installed it, check the network first.")
		c.advise(model.Blocker, "agent-silent", fix, "it has run for %s, and its agent does not answer", model.ShortDuration(g.guest.Uptime))
	case state == model.AddressOK || state == model.AddressLinkLocal || state == model.AddressNone:
		c.Summary = "answers"
	default:
		g.cannotTell(c, errors.New(g.address.Why()))
	}
}

func (g *guestExamination) ipAddress(_ context.Context, c *Check) {
	switch state := g.address.State; {
	case g.addressErr != nil:
		g.cannotTell(c, g.addressErr)
	case state == model.AddressNoPermission && g.isVM():
		g.lacks(c, diagnose.AgentPrivilege(g.version), g.path())
	case state == model.AddressLinkLocal || state == model.AddressNone:
		c.Summary = "none"
		if state == model.AddressLinkLocal {
			c.Summary = "only the link-local " + g.address.Detail
		}
		g.explainNoAddress(c)
	case state != model.AddressOK:
		g.cannotTell(c, errors.New(g.address.Why()))
	default:
		c.Summary = g.address.IP
		if g.address.DiffersFrom(g.spec) {
			c.add(model.Warning, "address-differs", "A new address needs a reboot. If it has rebooted, check its network settings.",
				"it answers at %s, but its settings say %s", g.address.IP, g.spec.IP())
		}
	}
}

func (g *guestExamination) explainNoAddress(c *Check) {
	var nic model.NIC
	if len(g.spec.NICs) > 0 {
		nic = g.spec.NICs[0]
	}
	network, setting := describeNetwork(nic.Bridge, strconv.Itoa(nic.VLAN)), g.spec.IP()
	_, fixed := guestip.Fixed(setting)
	// A network snippet overrides the address settings.
	ownNetwork := model.Properties(g.config["cicustom"])["network"] != ""
	switch {
	case g.booting():
		c.advise(model.Blocker, "address-booting", g.advice("Give it time: ", model.CommandWait, ". If none comes, check DHCP on "+network+"."),
			"it started %s ago, and has no address yet", model.ShortDuration(g.guest.Uptime))
	case fixed && !ownNetwork:
		c.advise(model.Blocker, "address-not-applied", g.inConsole("Check `ip address`, and on a VM `cloud-init status --long`."),
			"its settings say %s, but the guest has not configured that address", setting)
	case setting == "" && !ownNetwork && (!g.isVM() || g.spec.CloudInit):
		c.add(model.Blocker, "address-not-set", "Give it a fixed address or DHCP "+g.where()+".", "its settings have no address")
	case g.isolatedBridge != "":
		c.add(model.Blocker, "no-dhcp-lease", "Give the bridge a port, or move the guest to another bridge "+g.where()+".",
			"no DHCP server has answered, and the bridge %s has no port that leads to one", g.isolatedBridge)
	default:
		fix := "Check that a DHCP server with free leases serves that network, that the switch port of " + g.guest.Node +
			" carries it, and that the guest's firewall allows DHCP. Or give it a fixed address " + g.where() + "."
		c.add(model.Blocker, "no-dhcp-lease", fix, "no DHCP server has answered on %s", network)
	}
}

func (g *guestExamination) cloudInit(ctx context.Context, c *Check) {
	if !g.isVM() {
		c.skip("a container has none")
		return
	}
	const readLog = "Read /var/log/cloud-init-output.log there."
	status, err := g.Cluster.CloudInit(ctx, g.guest)
	errs := "\n  " + strings.ReplaceAll(g.Redactor.Text(status.Errors), "\n", "\n  ")
	c.Summary = string(status.State)
	switch {
	case err != nil:
		g.cannotTell(c, err)
	case status.State == model.CloudInitUnreadable && !mayReadFiles(g.permissions, g.path(), g.version):
		g.lacks(c, fileReadPrivilege(g.version), g.path())
	case status.State == model.CloudInitUnreadable:
		g.cannotTell(c, errors.New(status.Detail))
	case status.State == model.CloudInitAbsent:
		c.Summary = "has not run since the boot"
		if g.spec.CloudInit && !g.config.RunsWindows() {
			c.add(model.Note, "cloud-init-absent", "If you expect it to run, install and enable cloud-init in the guest or its template.",
				"it has a cloud-init drive, but cloud-init has not run since the boot")
		}
	case status.State == model.CloudInitFailed:
		const again = " Most steps run only at the first boot: finish them by hand, or fix the data and recreate the guest."
		c.advise(model.Blocker, "cloud-init-failed", g.inConsole(readLog+again), "cloud-init failed:%s", errs)
	case status.State == model.CloudInitRunning && status.Errors != "":
		c.advise(model.Blocker, "cloud-init-failed", g.inConsole(readLog), "cloud-init is still running, and has had errors:%s", errs)
	case status.State == model.CloudInitRunning:
		fix := g.inConsole(readLog)
		fix.Before = "Wait: package updates can take minutes. " + fix.Before
		c.advise(model.Blocker, "cloud-init-running", fix,
			"cloud-init is still running (%s), %s after the start",
			cmp.Or(status.Stage, "between stages"), model.ShortDuration(g.guest.Uptime))
	}
}

func (g *guestExamination) fileSystems(ctx context.Context, c *Check) {
	systems, err := g.Cluster.FileSystems(ctx, g.guest)
	if errors.Is(err, model.ErrForbidden) && g.isVM() {
		g.lacks(c, diagnose.AgentPrivilege(g.version), g.path())
		return
	}
	systems = slices.DeleteFunc(systems, func(s model.FileSystem) bool {
		return s.Total == 0 || slices.Contains(readOnlyTypes, strings.ToLower(s.Type))
	})
	if len(systems) == 0 {
		g.cannotTell(c, cmp.Or(err, errors.New("the guest reports no sizes")))
		return
	}
	percent := func(s model.FileSystem) int { return int(100 * float64(s.Used) / float64(s.Total)) }
	isFull := func(s model.FileSystem) bool { return percent(s) >= fullPercent && s.Total-s.Used < enoughRoom }
	worst := slices.MaxFunc(systems, func(a, b model.FileSystem) int { return cmp.Compare(percent(a), percent(b)) })
	if at := slices.IndexFunc(systems, isFull); at >= 0 {
		worst = systems[at]
	}
	c.Summary = fmt.Sprintf("%s is %d%% full, of %s", worst.Mount, percent(worst), worst.Total)
	if percent(worst) >= nearlyFullPercent {
		fix := "Free some space in the guest, or make its disk larger " + g.where() + "."
		c.add(model.BlockerIf(isFull(worst)), "file-system-full", fix, "%s", c.Summary)
	}
}
