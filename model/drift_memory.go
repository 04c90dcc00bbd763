package model

import (
	"reflect"
	"sync"

	"pvefleet/model/internal/provider"
)

// DriftMemory caches each guest's drift, since the console joins all guests at every refresh and few configurations change.
// Never modify a configuration in place. The zero value is ready to use.
type DriftMemory struct {
	mutex  sync.Mutex
	guests map[*RecordedGuest]comparedConfig
}

type comparedConfig struct {
	declared *Guest
	config   GuestConfig
	changes  []provider.Outside
}

func (m *DriftMemory) against(member Member, comparison provider.Comparison, config GuestConfig) []provider.Outside {
	if m == nil {
		return comparison.Against(config)
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	last := m.guests[member.Recorded]
	if last.declared != member.Declared || reflect.ValueOf(last.config).UnsafePointer() != reflect.ValueOf(config).UnsafePointer() {
		if m.guests == nil {
			m.guests = map[*RecordedGuest]comparedConfig{}
		}
		last = comparedConfig{declared: member.Declared, config: config, changes: comparison.Against(config)}
		m.guests[member.Recorded] = last
	}
	return last.changes
}
