package details

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/roots"
	"pvefleet/ui/kit"
)

const labelWidth = 10

// section collects the lines under one heading. All text that it is given is made printable.
type section struct {
	width int
	lines []string
}

func newSection(title string, width int) *section {
	return &section{width: width, lines: []string{"", headingMark + title}}
}

func (s *section) add(label, text string) {
	if text == "" {
		return
	}
	label = redact.Printable(label)
	if kit.Width(label) >= labelWidth {
		s.lines = append(s.lines, "   "+kit.Dim.Of(label))
		label = ""
	}
	for _, line := range kit.WrapWords(redact.Printable(text), s.width-labelWidth-4) {
		s.lines = append(s.lines, "   "+kit.Dim.Of(kit.Fit(label, labelWidth))+line)
		label = ""
	}
}

func (s *section) note(style kit.Style, text string) {
	s.lines = append(s.lines, kit.Shift(3, style.Lines(kit.Wrap(redact.Printable(text), s.width-4, 0)))...)
}

// finishSection adds the request's error to a section, or the reason why it is empty.
func finishSection[T any](s *section, p response[T], none string) []string {
	switch empty := len(s.lines) == 2; {
	case p.err != nil && !empty:
		s.note(kit.Danger, "Out of date: "+p.err.Error())
	case p.err != nil:
		s.note(kit.Danger, p.err.Error())
	case empty && p.loading && !p.read:
		s.note(kit.Dim, "Loading…")
	case empty && !p.read:
		s.note(kit.Dim, "Not read: the guest's node does not answer.")
	case empty:
		s.note(kit.Dim, none)
	}
	return s.lines
}

func (s *screen) title(width int) string {
	member := s.member
	facts := []string{member.Kind().Noun()}
	if member.Template() {
		facts[0] += " template"
	}
	if live := member.Live; live != nil && !live.Template {
		status := live.Status
		if s.fleet.Live.Stale {
			status = "last seen " + status
		} else if live.Uptime > 0 {
			status += " for " + model.ShortDuration(live.Uptime)
		}
		facts = append(facts, status, s.address().String())
		if live.Lock != "" {
			facts = append(facts, "locked")
		}
	}
	sync := string(member.Sync)
	if member.OtherRoot != "" {
		sync = "declared in " + redact.Printable(roots.Declaration{Name: member.OtherRoot, VarFile: member.OtherVarFile}.Label())
	}
	if member.Edit != "" {
		sync += ": " + member.Edit
	}
	if s.gone {
		sync = "no longer listed"
	}
	name := kit.Title(member.Label())
	return kit.Spread(name+"  "+redact.Printable(strings.Join(slices.Compact(facts), " · ")), sync+" ", width)
}

func (s *screen) address() model.Address { return addressOf(s.fleet, s.member) }

// overview draws the data from the files, the state and the cluster's guest list.
func (s *screen) overview(width int) []string {
	terraform := newSection("Terraform", width)
	terraform.add("address", s.member.Address())
	if declared := s.member.Declared; declared != nil {
		terraform.add("file", declared.Location.String())
		terraform.add("ignores", strings.Join(declared.IgnoreChanges, ", "))
		for _, fact := range slices.Sorted(maps.Keys(declared.Unknowns)) {
			terraform.add("unknown", string(fact)+": "+declared.Unknowns[fact])
		}
	}
	if image, judged := s.fleet.Images[s.member.Address()]; judged {
		terraform.add("image", string(image.Age)+": "+image.Reason)
	}
	for _, difference := range s.member.Drift {
		terraform.add("drift", fmt.Sprintf("%s %s → %s", difference.What, difference.Recorded, difference.Live))
	}
	for _, disk := range s.member.ExtraDisks {
		terraform.add("extra", fmt.Sprintf("%s (%s) is attached, but not in the files", disk.What, disk.Live))
	}
	if s.member.Address() == "" && s.fleet.State != nil {
		terraform.note(kit.Dim, "This guest is not in the files or the state.")
	} else if s.member.Address() == "" {
		terraform.note(kit.Dim, "There is no state to compare it with.")
	}
	return slices.Concat(s.comparison(width), terraform.lines)
}

// liveSections draws the data that only the cluster has.
func (s *screen) liveSections(width int) []string {
	if s.member.Live == nil {
		live := newSection("Live", width)
		if s.fleet.Live.Snapshot.At.IsZero() {
			live.note(kit.Dim, "The cluster has not been read.")
		} else {
			live.note(kit.Dim, "The cluster does not list this guest.")
		}
		return live.lines
	}
	return slices.Concat(s.usage(width), s.pendingChanges(width), s.interfaces(width), s.disks(width), s.backups(width),
		s.snapshotList(width), s.cloudInit(width), s.recentTasks(width))
}

func (s *screen) usage(width int) []string {
	live, now := s.member.Live, newSection("State", width)
	if live.Running() && !s.fleet.Live.Stale {
		cores := fmt.Sprintf("%g cores", live.Cores)
		if live.Cores == 1 {
			cores = "1 core"
		}
		now.add("load", fmt.Sprintf("%.0f%% of %s, %s of %s memory", live.CPU*100, cores, live.MemoryUsed, live.Memory))
	}
	now.add("lock", cmp.Or(live.Lock, "none"))
	now.add("HA", cmp.Or(live.HAState, "not managed by HA"))
	now.add("pool", live.Pool)
	if live.Template {
		return now.lines
	}
	history := newSection("Last hour", width)
	if slices.ContainsFunc(s.history.value, func(sample model.Sample) bool { return sample.Measured }) {
		history.lines = append(history.lines, kit.Shift(3, kit.History(s.history.value, width-4))...)
	}
	return append(now.lines, finishSection(history, s.history, "Nothing was measured.")...)
}

func (s *screen) pendingChanges(width int) []string {
	pending := newSection("Pending until the next start", width)
	for _, change := range s.pending.value {
		pending.add(change.Key, change.Transition())
	}
	return finishSection(pending, s.pending, "Nothing.")
}

func (s *screen) interfaces(width int) []string {
	network, chosen := newSection("Interfaces", width), s.address()
	for _, device := range s.network.value.interfaces {
		var words []string
		for _, address := range device.Addresses {
			if word := address.String(); address.IP.String() == chosen.IP {
				words = append(words, "▸"+word)
			} else {
				words = append(words, word)
			}
		}
		network.add(cmp.Or(device.Name, "unnamed"), cmp.Or(strings.Join(words, " "), "no address"))
		if strings.Trim(device.MAC, "0:") != "" {
			network.add("", "MAC "+device.MAC)
		}
	}
	if why := s.network.value.address.Why(); s.network.read && why != "" {
		network.note(kit.Caution, "No address: "+why+".")
	}
	if s.member.Strays(chosen) {
		network.note(kit.Caution, fmt.Sprintf("Its address is %s, but %s is declared.", chosen.IP, s.member.DeclaredIP()))
	}
	return finishSection(network, s.network, "None.")
}

func (s *screen) disks(width int) []string {
	disks, config := newSection("Disks", width), s.liveConfig()
	describe := func(slot string) string { return strings.ReplaceAll(config[slot], ",", " ") }
	for _, disk := range config.Spec(*s.member.Live).Disks {
		disks.add(disk.Slot, describe(disk.Slot))
	}
	for _, slot := range slices.Sorted(maps.Keys(config)) {
		if strings.HasPrefix(slot, "unused") || slot == "efidisk0" || slot == "tpmstate0" {
			disks.add(slot, describe(slot))
		}
	}
	return finishSection(disks, s.config, "None.")
}

func (s *screen) cloudInit(width int) []string {
	if s.member.Kind() != model.KindVM {
		return nil
	}
	settings, config := newSection("Cloud-init", width), s.liveConfig()
	settings.add("user", config["ciuser"])
	if config["cipassword"] != "" {
		settings.add("password", "set")
	}
	for _, key := range keyNames(config["sshkeys"]) {
		settings.add("ssh key", key)
	}
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if strings.HasPrefix(key, "ipconfig") {
			settings.add(key, strings.ReplaceAll(config[key], ",", " "))
		}
	}
	settings.add("DNS", config["nameserver"])
	settings.add("search", config["searchdomain"])
	settings.add("type", config["citype"])
	settings.add("upgrade", map[string]string{"0": "off", "1": "on"}[config["ciupgrade"]])
	for snippet := range strings.SplitSeq(config["cicustom"], ",") {
		settings.add("cicustom", snippet)
	}
	if model.Properties(config["cicustom"])["user"] != "" {
		settings.note(kit.Caution, "The user snippet replaces the user, password and keys that are set here.")
	}
	if len(settings.lines) > 2 && !config.Spec(*s.member.Live).CloudInit {
		settings.note(kit.Caution, "The VM has no cloud-init drive, so none of this reaches it.")
	}
	return finishSection(settings, s.config, "Not set.")
}

// keyNames returns each public key as its type and comment. Proxmox stores the list URL-encoded.
func keyNames(encoded string) (names []string) {
	keys, _ := url.PathUnescape(encoded)
	for line := range strings.Lines(keys) {
		if fields := strings.Fields(line); len(fields) > 1 {
			names = append(names, strings.Join(slices.Delete(fields, 1, 2), " "))
		}
	}
	return names
}

func ago(at time.Time) string { return model.Ago(time.Since(at)) }

func (s *screen) recentTasks(width int) []string {
	tasks := newSection("Recent tasks", width)
	for _, task := range s.tasks.value {
		tasks.add(ago(task.Started), fmt.Sprintf("%s by %s: %s", task.Action(), task.User, cmp.Or(task.Status, "running")))
	}
	return finishSection(tasks, s.tasks, "None.")
}
