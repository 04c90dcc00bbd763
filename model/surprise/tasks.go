package surprise

import (
	"cmp"
	"slices"
	"strings"

	"pvefleet/model"
)

// haManager is the login of the tasks with which the HA manager carries out a request.
const haManager = "root@pam"

// effect is what one type of task does to its guest.
type effect struct {
	harm   model.Harm
	starts bool
	// asksHA is set for a request to the HA manager, which ends before the guest follows.
	asksHA bool
	// moves is set for a migration, which a container only survives by a restart.
	moves bool
}

var effects = map[string]effect{
	"qmstart": {starts: true}, "vzstart": {starts: true}, "qmresume": {starts: true}, "vzresume": {starts: true},
	"qmreboot": {harm: model.Restarted}, "vzreboot": {harm: model.Restarted},
	"qmshutdown": {harm: model.Stopped}, "vzshutdown": {harm: model.Stopped},
	"qmsuspend": {harm: model.Stopped}, "vzsuspend": {harm: model.Stopped}, "qmpause": {harm: model.Stopped},
	"qmstop": {harm: model.HardStopped}, "vzstop": {harm: model.HardStopped}, "qmreset": {harm: model.HardStopped, starts: true},
	"qmdestroy": {harm: model.Destroyed}, "vzdestroy": {harm: model.Destroyed},
	"vzmigrate": {moves: true},
	"hastart":   {asksHA: true}, "hastop": {asksHA: true, harm: model.Stopped}, "hamigrate": {asksHA: true, moves: true},
}

// Matters reports whether a task of this type can be part of a surprise.
func Matters(task model.Task) bool {
	_, listed := effects[task.Type]
	return listed
}

// Find returns the worst surprise of each guest, given the tasks that have begun since the apply did.
func (s Scope) Find(tasks []model.Task) (surprises []model.Surprise) {
	byVMID := map[int][]model.Task{}
	for _, task := range tasks {
		if Matters(task) {
			byVMID[task.VMID] = append(byVMID[task.VMID], task)
		}
	}
	for _, guest := range s.Guests {
		own := byVMID[guest.VMID]
		// Within one second, the process id in the UPID gives the order.
		slices.SortFunc(own, func(a, b model.Task) int { return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.UPID, b.UPID)) })
		r := replay{Guest: guest, logins: s.Logins, idle: guest.Off}
		for _, task := range own {
			r.add(task)
		}
		if r.worst.Observed != "" {
			surprises = append(surprises, r.worst)
		}
	}
	return surprises
}

// replay follows one guest through its tasks.
type replay struct {
	Guest
	logins []string
	// idle is set while nobody counts on the guest: it was off, and at most the provider has started it since.
	idle bool
	// started is set once the provider has started it. The start that ends a reboot is root's, whoever asked.
	started bool
	// down is set once a task has powered it off, after which another stop does no harm.
	down bool
	// askedHA is set from the provider's request until the HA manager has acted on it.
	askedHA bool
	worst   model.Surprise
}

func (r *replay) add(task model.Task) {
	does := effects[task.Type]
	if does.moves && r.Kind == model.KindLXC {
		does.harm = model.Restarted
	}
	byProvider := r.startedByProvider(task, does)
	hurts := does.harm == model.Destroyed || !r.idle && !r.down
	if byProvider && hurts && severityOf[does.harm] > r.allowedSeverity() && r.isWorse(does.harm) {
		r.worst = model.Surprise{
			Name: r.Name, VMID: r.VMID, Address: r.Address, Reviewed: cmp.Or(string(r.Reviewed), model.Unchanged),
			Observed: does.harm, Task: task.UPID, Failed: task.Failed(),
		}
	}
	switch {
	case task.Failed() || does.asksHA:
	case does.starts:
		r.started = r.started || byProvider
		r.down, r.idle = false, r.idle && r.started
		if r.worst.Observed == model.Stopped && !r.worst.Failed {
			r.worst.Observed = model.Restarted
		}
	case !task.Running() && (does.harm == model.Stopped || does.harm == model.HardStopped):
		r.down = true
	}
}

// isWorse also prefers a task that succeeded to an equally severe one that failed.
func (r *replay) isWorse(harm model.Harm) bool {
	return severityOf[harm] > severityOf[r.worst.Observed] || severityOf[harm] == severityOf[r.worst.Observed] && r.worst.Failed
}

// startedByProvider reports whether the provider started a task, directly or through the HA manager.
func (r *replay) startedByProvider(task model.Task, does effect) bool {
	login := task.Login()
	// Some realms take a user's name in any case.
	own := slices.ContainsFunc(r.logins, func(provider string) bool { return strings.EqualFold(provider, login) })
	switch {
	case does.asksHA:
		r.askedHA = r.askedHA || own && !does.moves
	case login == haManager && r.askedHA:
		r.askedHA = false
		return true
	case login == haManager && r.UnderHA && does.harm != model.Destroyed && does.harm != model.Restarted && task.Type != "qmreset":
		// Proxmox turns a caller's start or stop of an HA guest into a request, so this one is the manager's own.
		return false
	}
	return own
}
