package provider

import (
	"iter"
	"strings"
)

// Values is a resource's flattened attributes. model.Attributes implements it.
type Values interface {
	Text(path string) string
	Int(path string) int
	Bool(path string, fallback bool) bool
	Unknown(path string) bool
	Has(path string) bool
	Elements(path string) []string
	Texts(path string) []string
	Paths() iter.Seq[string]
}

// Path is a dotted attribute path, or several with spaces between them, the preferred one first.
// It is empty when a type has no such attribute, and then reads as unset.
type Path string

// All returns each of the paths.
func (p Path) All() []string { return strings.Fields(string(p)) }

// In returns the path that a resource uses, or would use once it is set.
func (p Path) In(values Values) string {
	first, _, several := strings.Cut(string(p), " ")
	if several {
		for path := range strings.FieldsSeq(string(p)) {
			// The state has "" or 0 for the alternative that is not in use.
			if text := values.Text(path); text != "" && text != "0" || values.Unknown(path) {
				return path
			}
		}
		for path := range strings.FieldsSeq(string(p)) {
			if values.Has(path) {
				return path
			}
		}
	}
	return first
}

// Text returns the value at the path that a resource uses.
func (p Path) Text(values Values) string { return values.Text(p.In(values)) }

// Int returns the number at the path that a resource uses.
func (p Path) Int(values Values) int { return values.Int(p.In(values)) }

// Bool returns the flag at the path that a resource uses, or fallback.
func (p Path) Bool(values Values, fallback bool) bool { return values.Bool(p.In(values), fallback) }

// Has reports whether a resource sets anything at or below one of the paths.
func (p Path) Has(values Values) bool { return p != "" && values.Has(p.In(values)) }

// Texts returns the value of each path that is set.
func (p Path) Texts(values Values) (texts []string) {
	for path := range strings.FieldsSeq(string(p)) {
		if text := values.Text(path); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// Is reports whether path is one of the paths.
func (p Path) Is(path string) bool {
	for own := range strings.FieldsSeq(string(p)) {
		if own == path {
			return true
		}
	}
	return false
}

// Paths maps each common setting to its attribute in a resource type.
type Paths struct {
	Name, VMID, Node, Pool, Tags    Path
	Cores, Sockets, Memory, Balloon Path
	Started, Template, Protection   Path
	// Disk is the path for the system disk's size when no disk is declared.
	Disk Path
	// Datastores lists the datastore attributes other than those of disks.
	Datastores Path
	BootOrder  Path
	EFIType    Path
	// Migrate is the flag that makes a node change migrate the guest instead of replacing it.
	Migrate Path
	// StopOnDestroy is the flag that hard-stops the guest before a destroy.
	StopOnDestroy Path

	// Agent enables the guest agent. AgentWaitOff skips the wait for an address, and AgentWaitIPv4 waits for an IPv4 address.
	Agent, AgentWaitOff, AgentWaitIPv4 Path

	// CloudInit is set in a guest that has cloud-init.
	CloudInit, User, Password, Keys Path
	// Snippets lists the attributes with snippet volume IDs. The other three override a document that Proxmox generates.
	Snippets, UserSnippet, NetworkSnippet, MetaSnippet Path

	// Clone is the block that makes a guest a clone. Its template is named by VMID (CloneOf) or by name (CloneName).
	Clone, CloneOf, CloneName, CloneNode, CloneFull Path
	// Image is the volume id of a container's OS template.
	Image Path

	// These apply to file resources. Source is a URL or a local path, and Content is a snippet's text.
	Datastore, ContentType, FileName, Source, Content, Size, Overwrite, Decompress Path
}

// Properties parses a Proxmox property string such as "local-lvm:vm-101-disk-0,size=20G". A leading bare value gets the key "".
func Properties(text string) map[string]string {
	properties := map[string]string{}
	for part := range strings.SplitSeq(text, ",") {
		key, value, named := strings.Cut(strings.TrimSpace(part), "=")
		if !named {
			key, value = "", key
		}
		if value != "" {
			properties[key] = value
		}
	}
	return properties
}
