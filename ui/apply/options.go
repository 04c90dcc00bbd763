package apply

import (
	"slices"

	"pvefleet/model"
	"pvefleet/model/redact"
	"pvefleet/model/workflow/applying"
	"pvefleet/model/workflow/backingup"
	"pvefleet/ui/kit"
)

const (
	optionLabelWidth = 16
	// noteIndent puts a finding under the label of its option.
	noteIndent = 4
)

// option is a safer way to apply, which one key of the confirmation turns on and off.
type option interface {
	// lines stay in view above the question.
	lines(width int) []string
	// findings returns the warnings for the current setting, worst first.
	findings() []model.Finding
	keys() []kit.Binding
	configure(*applying.Applier)
}

// optionsFor returns the options that are relevant to a plan.
func optionsFor(planned *applying.Planned, applier applying.Applier) (options []option) {
	if len(planned.Review.Losses()) > 0 {
		options = append(options, &backupOption{plans: planned.BackupChoices(applier.Force)})
	}
	if roll := rollOptionFor(planned); roll != nil {
		options = append(options, roll)
	}
	return options
}

// checkbox draws the first line of an option.
func checkbox(on bool, label, detail string, width int) []string {
	box := "[ ]"
	if on {
		box = kit.Good.Of("[x]")
	}
	return kit.Wrap(" "+box+" "+kit.Strong.Of(kit.Fit(label, optionLabelWidth))+" "+redact.Printable(detail), width, 4)
}

// backupOption backs up the guests that lose data. It is on by default if a storage is available.
type backupOption struct {
	// plans has one for each choice of storage.
	plans []backingup.Plan
	at    int
	off   bool
}

func (b *backupOption) plan() backingup.Plan { return b.plans[b.at] }

func (b *backupOption) possible() bool { return len(b.plan().Backups) > 0 }

func (b *backupOption) configure(applier *applying.Applier) {
	if !b.off && b.possible() {
		applier.Backup = b.plan()
	}
}

func (b *backupOption) lines(width int) []string {
	const label = "Back up first"
	switch {
	case !b.possible():
		return checkbox(false, label, "not possible", width)
	case b.off:
		return checkbox(false, label, "off", width)
	}
	return checkbox(true, label, b.plan().Summary(), width)
}

func (b *backupOption) findings() []model.Finding {
	switch findings := b.plan().Findings; {
	case !b.possible():
		// One cause, such as a cluster that cannot be read, has a finding for each guest.
		return slices.CompactFunc(slices.Clone(findings), func(a, b model.Finding) bool { return a.Code == b.Code && a.Fix == b.Fix })
	case b.off:
		return nil
	default:
		return append(slices.Clip(findings), model.Finding{Severity: model.Note, Message: backingup.LaterWrites})
	}
}

func (b *backupOption) keys() []kit.Binding {
	return []kit.Binding{
		// ctrl+b is tmux's prefix key.
		kit.Key("ctrl+k ctrl+b", "backup", "Turn the backup on or off", kit.Do(func() { b.off = !b.off })).
			Unless(!b.possible(), "No storage is available for the backup."),
		b.storageKey().Unless(b.off, "The backup is off."),
	}
}

func (b *backupOption) storageKey() kit.Binding {
	return kit.Key("ctrl+t", "storage", "Back up to another storage", kit.Do(func() { b.at = (b.at + 1) % len(b.plans) })).
		Unless(len(b.plans) < 2, "No other storage is available for the backup.")
}
