package watching

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"pvefleet/model"
	"pvefleet/model/lists"
)

// entry is what is known of one guest beyond its row in the list.
type entry struct {
	// guest points into the latest list, which is read-only once it is published.
	guest   *model.LiveGuest
	config  model.GuestConfig
	address model.Address

	// needConfig and needAddress select what the next visit reads. retryAt is its earliest start.
	needConfig, needAddress bool
	retryAt, visitedAt      time.Time
	visiting                bool
	// silent marks an agent that is known or likely not to answer.
	silent bool
	// epoch increases when the guest changes, which invalidates a visit in flight.
	epoch int
	seen  int
}

// scheduler decides which guest is read when.
type scheduler struct {
	entries map[int]*entry
	nodes   map[string]*nodeQueue
	visible []int
	tracked map[int]bool
	// followed holds when each guest stops being followed.
	followed map[int]time.Time

	updates      int
	firstRoundAt time.Time
	endedTasks   map[string]bool

	// The maps of the last view, or nil once they are out of date.
	addresses map[int]model.Address
	configs   map[int]model.GuestConfig
}

func newScheduler() *scheduler {
	return &scheduler{entries: map[int]*entry{}, nodes: map[string]*nodeQueue{}, followed: map[int]time.Time{}}
}

// update stores a new guest list, and reports whether any guest disappeared. It fills
// in the names that the list omits for new guests and for guests on an offline node.
func (s *scheduler) update(guests []model.LiveGuest, now time.Time) (vanished bool) {
	s.updates++
	if s.updates == 1 {
		s.firstRoundAt = now.Add(firstRoundDelay)
	}
	for i := range guests {
		guest := &guests[i]
		e, known := s.entries[guest.VMID]
		if !known {
			e = &entry{guest: guest}
			s.entries[guest.VMID] = e
		}
		before := *e.guest
		guest.Name = cmp.Or(guest.Name, e.config.Name(), before.Name)
		e.guest, e.seen = guest, s.updates
		switch {
		case !known:
			s.restart(e, booting(*guest) || s.updates > 1 && guest.Uptime == 0, now)
		case restarted(before, *guest):
			s.restart(e, !before.NodeDown || booting(*guest), now)
		case reconfigured(before, *guest):
			s.invalidate(e, now)
		}
	}
	for vmid, e := range s.entries {
		if e.seen != s.updates {
			delete(s.entries, vmid)
			vanished, s.addresses, s.configs = true, nil, nil
		}
	}
	maps.DeleteFunc(s.followed, func(_ int, until time.Time) bool { return now.After(until) })
	s.renewOldest(now)
	s.queueUp()
	return vanished
}

func booting(guest model.LiveGuest) bool {
	return guest.Running() && guest.Uptime > 0 && guest.Uptime < bootTime
}

func restarted(before, after model.LiveGuest) bool {
	if before.Status == "unknown" && !before.NodeDown && after.Running() {
		return false // a new guest whose statistics have only now arrived
	}
	return before.Status != after.Status || before.NodeDown != after.NodeDown || before.Kind != after.Kind ||
		before.Template != after.Template || after.Uptime < before.Uptime
}

func reconfigured(before, after model.LiveGuest) bool {
	return before.Node != after.Node || before.Name != after.Name || before.Cores != after.Cores || before.Memory != after.Memory ||
		before.Disk != after.Disk || before.Lock != after.Lock || !slices.Equal(before.Tags, after.Tags)
}

// restart clears a guest's address, and schedules a full read.
func (s *scheduler) restart(e *entry, follow bool, now time.Time) {
	address, evident := model.EvidentAddress(*e.guest, nil)
	if !evident {
		address.State = model.AddressNotAsked
	}
	s.setAddress(e, address)
	s.invalidate(e, now)
	e.silent = follow && e.guest.Kind == model.KindVM
	if follow && !evident {
		s.followed[e.guest.VMID] = now.Add(followFor)
	}
}

// invalidate schedules a new read of a guest, and keeps the old data until then.
func (s *scheduler) invalidate(e *entry, now time.Time) {
	_, evident := model.EvidentAddress(*e.guest, nil)
	e.needConfig, e.needAddress, e.retryAt, e.epoch = true, !evident, now, e.epoch+1
}

func (s *scheduler) show(vmids []int, now time.Time) {
	s.visible = vmids
	if s.updates > 0 && len(vmids) > 0 && now.Before(s.firstRoundAt) {
		s.firstRoundAt = now
	}
}

func (s *scheduler) track(vmids []int) (changed bool) {
	tracked := lists.Set(vmids)
	if maps.Equal(tracked, s.tracked) {
		return false
	}
	s.tracked = tracked
	s.queueUp()
	return true
}

// absent returns the tracked guests that are not in the list.
func (s *scheduler) absent() (vmids []int) {
	for vmid := range s.tracked {
		if s.entries[vmid] == nil {
			vmids = append(vmids, vmid)
		}
	}
	return vmids
}

// noteTasks schedules a new read of a guest when one of its tasks ends.
func (s *scheduler) noteTasks(tasks []model.Task, now time.Time) {
	ended := make(map[string]bool, len(tasks))
	for _, task := range tasks {
		if task.Running() {
			continue
		}
		ended[task.UPID] = true
		if e := s.entries[task.VMID]; e != nil && s.endedTasks != nil && !s.endedTasks[task.UPID] {
			s.invalidate(e, now)
		}
	}
	s.endedTasks = ended
}

func (s *scheduler) setAddress(e *entry, address model.Address) (changed bool) {
	if e.address == address {
		return false
	}
	e.address, s.addresses = address, nil
	return true
}

func (s *scheduler) setConfig(e *entry, config model.GuestConfig) (changed bool) {
	if maps.Equal(e.config, config) {
		return false
	}
	e.config, s.configs = config, nil
	return true
}

// readings returns the maps for a view, and rebuilds them only after a change.
func (s *scheduler) readings() (map[int]model.Address, map[int]model.GuestConfig) {
	if s.addresses == nil {
		s.addresses = make(map[int]model.Address, len(s.entries))
		for vmid, e := range s.entries {
			s.addresses[vmid] = e.address
		}
	}
	if s.configs == nil {
		s.configs = make(map[int]model.GuestConfig, len(s.entries))
		for vmid, e := range s.entries {
			if e.config != nil {
				s.configs[vmid] = e.config
			}
		}
	}
	return s.addresses, s.configs
}
