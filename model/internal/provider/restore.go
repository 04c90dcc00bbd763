package provider

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Relocated returns the attributes that change when a guest's state entry is to represent another VMID or node.
func (t *Type) Relocated(values Values, node string, vmid int) map[string]string {
	changes, number := map[string]string{}, strconv.Itoa(vmid)
	id := number
	if parts := strings.Split(values.Text("id"), "/"); len(parts) == 3 {
		id = node + "/" + parts[1] + "/" + number
	}
	for attribute, text := range map[string]string{"id": id, t.Paths.VMID.In(values): number, t.Paths.Node.In(values): node} {
		if old := values.Text(attribute); old != "" && old != "0" && old != text {
			changes[attribute] = text
		}
	}
	return changes
}

// FileNameIn returns the name that a file gets in its datastore. Without an
// explicit one, a download takes the server's, which is usually that of the URL.
func (p *Paths) FileNameIn(values Values) (name string, explicit bool) {
	if names := p.FileName.Texts(values); len(names) > 0 {
		return names[0], true
	}
	source, _, _ := strings.Cut(p.Source.Text(values), "?")
	if source == "" {
		return "", false
	}
	return path.Base(source), false
}

// VolumeID returns the id that a file has, or will have.
func (p *Paths) VolumeID(values Values) string {
	if name, _ := p.FileNameIn(values); name != "" && values.Text("id") == "" {
		return p.Datastore.Text(values) + ":" + cmp.Or(p.ContentType.Text(values), "snippets") + "/" + name
	}
	return values.Text("id")
}

// stateOnly begins the types whose values exist nowhere but in the state.
var stateOnly = []string{"random_", "tls_"}

// LivesInState reports whether a resource is whole again once its state entry is, as a generated password or key is.
func LivesInState(resourceType string) bool {
	return slices.ContainsFunc(stateOnly, func(start string) bool { return strings.HasPrefix(resourceType, start) })
}
