package applying

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pvefleet/model"
	"pvefleet/model/journal"
	"pvefleet/model/lists"
	"pvefleet/model/review"
	"pvefleet/model/rolling"
	"pvefleet/model/workflow/health"
)

// DefaultRollWait is how long a batch's guests have to come back. A first boot often installs packages.
const DefaultRollWait = 10 * time.Minute

// RollOptions configures an apply in batches. The zero value applies everything at once.
type RollOptions struct {
	// Size is how many guests may be down at once.
	Size int
	// Check is a shell command that must succeed for each guest, or "".
	Check string
	Wait  time.Duration
}

// Rollout is a plan split into batches.
type Rollout struct {
	RollOptions
	// Batches lists the names of the guests that go down together. Dependencies can change the order.
	Batches [][]string
	// Notes explain what counts as up for guests whose address or cloud-init status cannot be read.
	Notes []model.Finding
	// Advised is set when the plan would otherwise take a whole group down, or resumes a roll.
	Advised bool

	roll *rolling.Roll
	// boots lists the guests to wait for after each change, by the change's address.
	boots   map[string][]health.Guest
	awaited []health.Guest
}

// Rollout splits the plan into batches, or returns the reason why it cannot be rolled out.
func (p *Planned) Rollout(options RollOptions) (Rollout, error) {
	switch {
	case p.Options.Destroy || p.Options.RefreshOnly:
		return Rollout{}, model.Errorf(model.ErrUsage, "a plan made with --destroy or --refresh-only has nothing to roll out")
	case p.plan == nil:
		return Rollout{}, errors.New("only a plan that pvefleet has made can be rolled out")
	case p.Survey == nil:
		return Rollout{}, model.Errorf(model.ErrRefused, "a roll must see its guests come back, and the cluster could not be read")
	case p.severalClusters():
		return Rollout{}, model.Errorf(model.ErrRefused, "a roll must see its guests come back, and this root has them on several clusters")
	}
	input := rolling.Input{Plan: p.plan, Review: p.Review, Context: review.Context{Root: p.Root, Survey: p.Survey}}
	if p.resumed != nil {
		input.First = p.resumed.Awaited
	}
	roll, err := rolling.New(input, options.Size)
	if err != nil {
		return Rollout{}, err
	}
	options.Wait = cmp.Or(options.Wait, DefaultRollWait)
	r := Rollout{RollOptions: options, roll: roll}
	for _, units := range roll.Forecast() {
		var names []string
		for _, unit := range units {
			names = append(names, unit.Name)
		}
		r.Batches = append(r.Batches, names)
	}
	r.boots, r.awaited = p.guestsToAwait(roll)
	r.Notes = r.notes(p.Survey)
	r.Advised = p.resumed != nil || p.TakesAGroupDown() && len(r.boots) > 0 && len(r.boots)+len(roll.Leaving()) > 1
	return r, nil
}

// TakesAGroupDown reports whether the review warns of a group that goes down all at once.
func (p *Planned) TakesAGroupDown() bool {
	return slices.ContainsFunc(p.Review.Findings, review.IsGroupDown)
}

// Helps reports whether the roll is worth offering.
func (r Rollout) Helps() bool { return r.Advised || len(r.Batches) > 1 }

// ResumedSize returns the batch size of the roll that this plan resumes, or 0, and whether that roll had a check.
func (p *Planned) ResumedSize() (size int, checked bool) {
	if p.resumed == nil {
		return 0, false
	}
	return p.resumed.Size, p.resumed.Checked
}

// CheckNotStored warns that a roll resumes without its check. how tells the user how to set it again.
func CheckNotStored(how string) model.Finding {
	return model.Finding{Code: "roll-no-check", Severity: model.Warning, Message: "The roll had a check, which is not stored: " + how}
}

// guestsToAwait returns the guests that each change starts, and the ones still pending from an earlier roll that no change restarts.
func (p *Planned) guestsToAwait(roll *rolling.Roll) (boots map[string][]health.Guest, earlier []health.Guest) {
	boots, existing, down := map[string][]health.Guest{}, p.plan.Guests(), map[string][]string{}
	for _, item := range roll.Left {
		down[item.Address] = append(down[item.Address], item.Down...)
	}
	bystanders := func(addresses []string) (guests []health.Guest) {
		for _, address := range addresses {
			if spec, exists := existing[address]; exists && spec.Started {
				name := p.sources.Redactor.Own(cmp.Or(spec.Name, address))
				guests = append(guests, health.Guest{Address: address, Name: name, Spec: spec, Bystander: true})
			}
		}
		return guests
	}
	leaving := map[string]bool{}
	for _, change := range p.Review.Changes {
		creates, goesDown := slices.Contains(change.Actions, opCreate), len(down[change.Address]) > 0
		switch {
		case change.Deposed != "" || change.Harm == review.Stops:
		case change.StaysDown():
			leaving[change.Address] = true
		case !change.Guest && goesDown:
			boots[change.Address] = bystanders(down[change.Address])
		case change.Guest && (goesDown || change.After.Started && (creates || !change.Before.Started)):
			guest := health.Guest{Address: change.Address, Name: change.Name, Spec: change.After, New: creates}
			was, asked := p.Survey.Addresses[change.Before.VMID]
			guest.Spec.Started, guest.NoAddressBefore = true, goesDown && asked && was.IP == "" && was.State != model.AddressNotAsked
			boots[change.Address] = []health.Guest{guest}
		}
	}
	if p.resumed != nil {
		changes := func(address string) bool { return leaving[address] || boots[address] != nil }
		earlier = bystanders(slices.DeleteFunc(slices.Clone(p.resumed.Awaited), changes))
	}
	return boots, earlier
}

// Summary describes the roll: "1 guest at a time, in 3 batches, waiting for its address".
func (r Rollout) Summary() string {
	text, whose := model.Count(r.Size, "guest")+" at a time", "its address"
	if r.Size > 1 {
		text, whose = "up to "+text, "their addresses"
	}
	if len(r.Batches) > 1 {
		text += fmt.Sprintf(", in %d batches", len(r.Batches))
	}
	if r.Check != "" {
		whose += " and the check"
	}
	return text + ", waiting up to " + model.ShortDuration(r.Wait) + " for " + whose
}

// fileReaders are the privileges that allow reading a file through a guest agent. The last is that of Proxmox VE 8.
var fileReaders = []string{"VM.GuestAgent.FileRead", "VM.GuestAgent.Unrestricted", "VM.Monitor"}

const clashesNamed = 3

func (r Rollout) notes(survey *model.Survey) (notes []model.Finding) {
	var noAgent, silent []review.Change
	unreadable := false
	for _, guest := range slices.Concat(r.awaited, slices.Concat(slices.Collect(maps.Values(r.boots))...)) {
		named, was := review.Change{Name: guest.Name}, survey.Addresses[guest.Spec.VMID]
		isVM, path := guest.Spec.Kind == model.KindVM, model.GuestACL(guest.Spec.VMID)
		switch {
		case isVM && !guest.Spec.Agent && was.IP == "", was.State == model.AddressNoPermission,
			was.State == model.AddressAgentOff && !guest.New, guest.NoAddressBefore && r.Check != "":
			noAgent = append(noAgent, named)
		case guest.NoAddressBefore:
			silent = append(silent, named)
		case isVM && survey.Permissions != nil:
			held := func(privilege string) bool { return survey.Permissions.Allows(path, privilege) }
			unreadable = unreadable || !slices.ContainsFunc(fileReaders, held)
		}
	}
	names := func(guests []review.Change) string {
		slices.SortFunc(guests, func(a, b review.Change) int { return strings.Compare(a.Name, b.Name) })
		return review.Names(guests)
	}
	add := func(severity model.Severity, code, message, fix string) {
		notes = append(notes, model.Finding{Code: code, Severity: severity, Message: message, Fix: fix})
	}
	if noAgent != nil && r.Check != "" {
		add(model.Note, "roll-no-address",
			"With no address to report, "+names(noAgent)+" will count as up when running and the check passes", "")
	} else if noAgent != nil {
		add(model.Warning, "roll-no-address", fmt.Sprintf("With no address to report, %s will count as up after running for %s",
			names(noAgent), health.Settle(r.Wait).Round(time.Millisecond)), "A check can test the service itself.")
	}
	if silent != nil {
		add(model.Warning, "roll-silent", "No address is reported now by "+names(silent)+", and the roll stops at a guest that reports none",
			"If you set a check, the roll uses that instead.")
	}
	if clashes := r.roll.Clashes; clashes != nil {
		texts := lists.Map(clashes, func(c rolling.Clash) string { return fmt.Sprintf("%s (%s, then %s)", c.IP, c.Holder, c.Taker) })
		add(model.Warning, "roll-address-clash", "Two guests may have one address during the roll: "+model.FirstNames(texts, clashesNamed),
			"Free the address in one apply, and reuse it in the next.")
	}
	var leaving []review.Change
	for _, item := range r.roll.Leaving() {
		leaving = append(leaving, review.Change{Name: item.Name})
	}
	if leaving != nil {
		add(model.Note, "roll-last", "Destroyed or stopped last, unless another change needs that first: "+names(leaving), "")
	}
	if unreadable {
		add(model.Note, "roll-no-cloud-init", "The credentials cannot read cloud-init's status, so the roll does not wait for it",
			"Grant VM.GuestAgent.FileRead, or VM.Monitor on Proxmox VE 8.")
	}
	return notes
}

// record returns the data that the journal needs to resume the roll.
func (r rollStep) record(planned *Planned) *journal.Roll {
	record := &journal.Roll{
		Size: r.Size, Checked: r.Check != "", Replace: planned.Options.Replace, Targets: planned.Options.Targets, Owed: r.Roll.Fleeting(),
	}
	if planned.resumed != nil {
		record.Replace, record.Awaited = planned.resumed.Replace, planned.resumed.Awaited
	}
	return record
}

// PauseRoll pauses a running roll before its next batch, or resumes it.
func (r Recovery) PauseRoll(apply journal.Apply, pause bool) error {
	switch {
	case r.ReadOnly:
		return ErrReadOnly
	case !apply.Has(journal.RollStep):
		return model.Errorf(model.ErrRefused, "this apply is not a roll, so it has no batches to pause between")
	case pause:
		return apply.Ask(journal.Pause)
	}
	return apply.Withdraw(journal.Pause)
}
