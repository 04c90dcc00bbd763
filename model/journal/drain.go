package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
)

const (
	drainsVersion = 1
	drainsFile    = "drains.json"
)

// Drain records the guests of a drained node, so that they can be moved back.
type Drain struct {
	Node   string         `json:"node"`
	Guests []DrainedGuest `json:"guests"`
}

// DrainedGuest is a guest as it was before the drain. It is matched later by address, name or VMID.
type DrainedGuest struct {
	Address string `json:"address"`
	Name    string `json:"name"`
	VMID    int    `json:"vmid,omitempty"`
	// Inherited is set when its entry had no node of its own. Expression is the expression that set its node, if any.
	Inherited  bool   `json:"inherited,omitempty"`
	Expression string `json:"expression,omitempty"`
}

type drainsDocument struct {
	Version int     `json:"version"`
	Drains  []Drain `json:"drains"`
}

func (d drainsDocument) versions() (stored, supported int) { return d.Version, drainsVersion }

// Drains returns the drained nodes, sorted by name.
func (f Folder) Drains() ([]Drain, error) {
	document, err := readVersioned[drainsDocument](f.Path(drainsFile))
	switch {
	case errors.Is(err, errDamaged):
		return nil, fmt.Errorf("the record of drained nodes %w. Move it away, and set the guests' nodes by hand", err)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("reading the record of drained nodes: %w", err)
	}
	return document.Drains, nil
}

// WriteDrain replaces one node's record, and returns the old one. A drain with no guests is deleted. The caller holds EditLock.
func (f Folder) WriteDrain(drain Drain) (Drain, error) {
	previous := Drain{Node: drain.Node}
	drains, err := f.Drains()
	if err != nil {
		return previous, err
	}
	if at := slices.IndexFunc(drains, func(other Drain) bool { return other.Node == drain.Node }); at >= 0 {
		previous = drains[at]
		drains = slices.Delete(drains, at, at+1)
	}
	if len(drain.Guests) > 0 {
		drains = append(drains, drain)
	}
	slices.SortFunc(drains, func(a, b Drain) int { return cmp.Compare(a.Node, b.Node) })
	if err := writeJSON(f.Path(drainsFile), drainsDocument{Version: drainsVersion, Drains: drains}); err != nil {
		return previous, fmt.Errorf("writing the record of drained nodes: %w", err)
	}
	return previous, nil
}
