package journal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/google/renameio/v2"
)

const (
	drainsVersion = 1
	drainsFile    = "drains.json"
)

// Drain is what is remembered of a drained node, to move its guests back.
type Drain struct {
	Node   string         `json:"node"`
	Guests []DrainedGuest `json:"guests"`
}

// DrainedGuest is a guest as it was before it left. It is found again by any of its address, name and VMID.
type DrainedGuest struct {
	Address string `json:"address"`
	Name    string `json:"name"`
	VMID    int    `json:"vmid,omitempty"`
	// Inherited is set when its entry named no node, and Expression holds the one that gave its node, if any.
	Inherited  bool   `json:"inherited,omitempty"`
	Expression string `json:"expression,omitempty"`
}

type drainsDocument struct {
	Version int     `json:"version"`
	Drains  []Drain `json:"drains"`
}

// Drains returns the nodes that were drained, in order of name.
func (f Folder) Drains() ([]Drain, error) {
	path := f.Path(drainsFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the record of drained nodes: %w", err)
	}
	var document drainsDocument
	switch err = json.Unmarshal(content, &document); {
	case document.Version > drainsVersion:
		return nil, fmt.Errorf("the record of drained nodes %s has format %d, and this pvefleet knows format %d: upgrade pvefleet",
			path, document.Version, drainsVersion)
	case err != nil:
		return nil, fmt.Errorf("the record of drained nodes %s is damaged (%w): move it away, and set the guests' nodes by hand", path, err)
	}
	return document.Drains, nil
}

// WriteDrain replaces one node's record, and returns what it was. A drain with no guests is deleted. The caller holds EditLock.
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
	content, err := json.Marshal(drainsDocument{Version: drainsVersion, Drains: drains})
	if err == nil {
		err = renameio.WriteFile(f.Path(drainsFile), content, 0o600, renameio.WithTempDir(string(f)))
	}
	if err != nil {
		return previous, fmt.Errorf("writing the record of drained nodes: %w", err)
	}
	return previous, nil
}
