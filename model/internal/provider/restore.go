package provider

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Relocated returns the attributes to rewrite so that a guest's state entry points to another VMID or node.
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

// FileNameIn returns a file's name in its datastore.
// If none is set, a download uses the name from the server, which is usually the last part of the URL.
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

// stateOnly lists the prefixes of resource types that exist only in the state.
var stateOnly = []string{"random_", "tls_"}

// LivesInState reports whether restoring the state entry fully restores the resource, as for a generated password or key.
func LivesInState(resourceType string) bool {
	return slices.ContainsFunc(stateOnly, func(start string) bool { return strings.HasPrefix(resourceType, start) })
}
