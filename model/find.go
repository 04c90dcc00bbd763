package model

import (
	"strconv"
	"strings"

	"pvefleet/model/tfaddr"
)

// These functions resolve what a user typed for a guest. Each returns no guest, one, or several if the name is ambiguous.

// DeclaredCalled looks in the files, by address, name or key.
func DeclaredCalled(name string, guests []Guest) []Guest {
	return firstMatches(name, guests,
		func(g *Guest) bool { return g.Address == name },
		func(g *Guest) bool { return g.Name == name },
		func(g *Guest) bool { return g.Key == name },
		func(g *Guest) bool { return strings.EqualFold(g.Name, name) || strings.EqualFold(g.Key, name) },
		// The shell strips the quotes from an unquoted address.
		func(g *Guest) bool { return strings.ReplaceAll(g.Address, `"`, "") == name },
	)
}

// RecordedCalled looks in the state, by name or key.
func RecordedCalled(name string, guests []RecordedGuest) []RecordedGuest {
	return firstMatches(name, guests,
		func(g *RecordedGuest) bool {
			return g.Name == name || strings.HasSuffix(g.Address, tfaddr.Suffix(name))
		},
	)
}

// MembersCalled looks in all three views, by address, VMID, name or key. The root's own guests win over others of the same name.
func MembersCalled(name string, members []Member) []Member {
	named := func(m *Member) bool {
		return strings.EqualFold(m.Name(), name) || m.Live != nil && strings.EqualFold(m.Live.Name, name)
	}
	numbered := func(m *Member) bool { return m.VMID() != 0 && strconv.Itoa(m.VMID()) == name }
	return firstMatches(name, members,
		func(m *Member) bool { return m.Address() == name },
		func(m *Member) bool { return m.Live != nil && numbered(m) },
		func(m *Member) bool { return m.Address() != "" && named(m) },
		func(m *Member) bool { return m.Declared != nil && m.Declared.Key == name },
		named,
		numbered,
	)
}

// firstMatches returns the guests that pass the first test that any guest passes. An empty name would match every unset field.
func firstMatches[T any](name string, guests []T, tests ...func(*T) bool) (found []T) {
	for _, matches := range tests {
		if name == "" || len(found) > 0 {
			break
		}
		for i := range guests {
			if matches(&guests[i]) {
				found = append(found, guests[i])
			}
		}
	}
	return found
}
