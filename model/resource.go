package model

import (
	"cmp"
	"fmt"

	"pvefleet/model/tfaddr"
)

// Location is a place in one of the user's files. File is relative to the root.
type Location struct {
	File string
	Line int
}

func (l Location) String() string {
	if l.Line == 0 {
		return l.File
	}
	return fmt.Sprintf("%s:%d", l.File, l.Line)
}

// Resource is one instance of a managed resource, in the files or in the state.
type Resource struct {
	// Address is written as Terraform prints it, module path and key included.
	Address    string
	Type       string
	Attributes Attributes
	// ProviderVersion picks the rules that a change is judged by. "" means the newest release.
	ProviderVersion string
}

// Guest is a VM, container or template as the files declare it.
type Guest struct {
	Resource
	Spec
	// Key is the guest's key in the user's map, or its block's label.
	Key string
	// Location is where the guest's own entry starts.
	Location Location
	// IgnoreChanges contains dotted attribute paths, or the one word "all".
	IgnoreChanges  []string
	PreventDestroy bool
	// ImportID is the id in the import block that targets this guest, if there is one.
	ImportID string
	// Unknowns says why a fact could not be evaluated.
	Unknowns map[Fact]string
}

// Label returns the guest's name for a message, or its key or address if it has none.
func (g Guest) Label() string { return cmp.Or(g.Name, g.Key, g.Address) }

// Trigger is one reference in replace_triggered_by.
type Trigger struct {
	// Address is that of an instance, or of a resource for all its instances.
	Address string
	// Attribute is a dotted path, or "" for any change.
	Attribute string
}

// Covers reports whether the trigger refers to the instance at this address.
func (t Trigger) Covers(address string) bool {
	return tfaddr.Within(address, t.Address)
}

// RecordedGuest is a VM, container or template as the state holds it.
type RecordedGuest struct {
	Resource
	Spec
	Tainted bool
}

// State is what Terraform has recorded for one workspace.
type State struct {
	Guests []RecordedGuest
	// Others contains every managed resource that is not a guest.
	Others []Resource
}
