package adding

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/internal/provider"
	"pvefleet/model/tfaddr"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/iptext"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/wording"
)

const codeProvisionerTarget = "provisioner-target"

// pointer is one way for a command to reach the original, and its replacement for the copy. The replacement is "" if none is known.
type pointer struct {
	// pattern has the old text as its first group.
	pattern  *regexp.Regexp
	old, new string
}

// spansIn returns where a text contains the pointer, but not as part of a longer address or name.
func (p pointer) spansIn(text string) (spans []edit.Span) {
	for _, match := range p.pattern.FindAllStringSubmatchIndex(text, -1) {
		spans = append(spans, edit.Span{Start: match[2], End: match[3]})
	}
	return spans
}

// These surround a host name. Elsewhere, a guest's name may be that of a package, a playbook or a vendor's site.
const (
	hostLead = `(?:@|://|\b(?:ssh|ssh-keygen -R|set-hostname) +|--limit[ =]|\bhost *= *")`
	hostTail = `(?:\.(?:lan|local|localdomain|home|lab|internal)\b|[^\w.-]|$)`
)

// vmidLead comes before a VMID in a node's commands, paths and volumes. Elsewhere, the number may be a port or a delay.
const vmidLead = `(?:\b(?:(?:qm|pct)(?: +[a-z-]+){1,2}|vzdump|lxc-[a-z]+(?: +-n| +--name)?|vmid)[ =]+|` +
	`/(?:qemu|qemu-server|lxc)/|\b(?:vm|ct|subvol)[:-])`

// pointersFor returns the original's addresses, its name as a host, its VMID in a node's command, its resource address,
// and the expressions that give it its name and VMID.
func pointersFor(d *draft.Draft, from original, copied model.Guest) (pointers []pointer) {
	add := func(lead, old, fresh, tail string) {
		if old != fresh {
			pointers = append(pointers, pointer{regexp.MustCompile(lead + "(" + regexp.QuoteMeta(old) + ")" + tail), old, fresh})
		}
	}
	for _, path := range provider.For(from.Type).AddressPaths(from.Attributes) {
		own := iptext.Static(solve.AddressSetting(d, copied, path))
		for i, old := range iptext.Static(solve.AddressSetting(from.files, from.Guest, path)) {
			add(`\b`, iptext.WithoutPrefix(old), iptext.WithoutPrefix(append(own, "")[min(i, len(own))]), `\b`)
		}
	}
	if from.Name != "" && copied.Name != "" && !strings.HasPrefix(copied.Name, from.Name+".") {
		add(hostLead, from.Name, copied.Name, hostTail)
	}
	if from.VMID > 0 && copied.VMID > 0 {
		add(vmidLead, strconv.Itoa(from.VMID), strconv.Itoa(copied.VMID), `\b`)
	}
	add(`(?:^|[^\w.-])`, tfaddr.Block(from.Address), tfaddr.Block(copied.Address), `[.\[]`)
	for _, fact := range []model.Fact{model.FactName, model.FactVMID} {
		path := from.FactPath(fact)
		for _, origin := range from.files.Root.Origins(from.Address, path) {
			if origin.Field != nil && origin.Role == config.Direct && origin.Kind == config.Expression {
				// After a dot it ends an address, which has a pointer of its own.
				add(`[^.$]`, "${"+origin.Text()+"}", copied.Attributes.Text(path), "")
			}
		}
	}
	return pointers
}

// repoint changes the new guests' provisioners, and any other text in their entries, to point at the copy instead of the original.
func repoint(d *draft.Draft, from original, asked []input.Assignment) (*draft.Draft, error) {
	pointers, files := map[string][]pointer{}, []edit.Splice{}
	for _, guest := range d.Added() {
		pointers[guest.Address] = slices.DeleteFunc(pointersFor(d, from, guest), func(p pointer) bool {
			return slices.ContainsFunc(asked, func(a input.Assignment) bool { return len(p.spansIn(a.Text)) > 0 })
		})
		files = append(files, repointEntry(d, guest, pointers[guest.Address])...)
	}
	next, err := d.With(files)
	if err != nil {
		return nil, err
	}
	computed := repointProvisioners(next, from, pointers)
	if next, err = next.With(computed); err == nil && len(files)+len(computed) > 0 {
		next.AddNotes(model.Finding{
			Code: codeCopyDiffers, Severity: model.Note,
			Message: fmt.Sprintf("references to %s in the entry, such as in a provisioner, now point at the copy", from.Label()),
		})
	}
	return next, err
}

// repointEntry does not touch the guest's attributes: its DNS server or gateway may really be the original.
func repointEntry(d *draft.Draft, guest model.Guest, pointers []pointer) (splices []edit.Splice) {
	entry, _ := d.Root.Entry(guest.Address)
	written, err := d.Node(entry.Node)
	if err != nil || len(entry.Guests) > 1 {
		return nil
	}
	for _, p := range pointers {
		for _, span := range p.spansIn(written.Text()) {
			span = edit.Span{Start: written.Start + span.Start, End: written.Start + span.End}
			node := written.Document().At(span.Start)
			if p.new != "" && (!feeds(d, guest, "", node) || feeds(d, guest, provider.ProvisionerHost, node)) {
				splices = append(splices, edit.Splice{File: entry.Node.File, Span: span, Text: p.new})
			}
		}
	}
	return splices
}

// feeds reports whether a node of the guest's entry sets an attribute at or below path.
func feeds(d *draft.Draft, guest model.Guest, path string, node *edit.Node) bool {
	return slices.ContainsFunc(d.Root.Origins(guest.Address, path), func(origin config.Origin) bool {
		if origin.Field == nil || origin.IsKey || origin.Kind != config.Literal && origin.Kind != config.Expression {
			return false
		}
		written, err := d.Node(origin.Node)
		return err == nil && written.Holds(node)
	})
}

// probes holds the expressions in the provisioners of one resource, and the attribute under which each is evaluated.
type probes map[*edit.Node]string

// probed returns a draft in which the new guests' resources also have their provisioners' expressions as attributes.
// The evaluator skips provisioners, so this is how their values are found.
func probed(d *draft.Draft) (*draft.Draft, map[string]probes) {
	byGuest, byResource := map[string]probes{}, map[*edit.Node]probes{}
	var splices []edit.Splice
	for _, guest := range d.Added() {
		entry, _ := d.Root.Entry(guest.Address)
		if entry.Resource.Syntax != config.HCL || entry.Resource.Child("provisioner") == nil {
			continue
		}
		resource, err := d.Node(entry.Resource)
		if err != nil {
			continue
		}
		if byResource[resource] == nil {
			byResource[resource] = probesIn(resource)
			for node, name := range byResource[resource] {
				end := edit.Span{Start: resource.End - 1, End: resource.End - 1}
				splices = append(splices, edit.Splice{File: entry.Resource.File, Span: end, Text: name + " = (\n" + node.Text() + "\n)\n"})
			}
		}
		byGuest[guest.Address] = byResource[resource]
	}
	next, err := d.With(splices)
	if err != nil {
		return d, nil
	}
	return next, byGuest
}

func probesIn(resource *edit.Node) probes {
	found := probes{}
	self := strings.Join(resource.Owner.Labels, ".")
	for _, block := range slices.Concat(resource.Fields("provisioner"), resource.Fields("connection")) {
		block.Value.Walk(func(node *edit.Node) {
			if (node.Kind == edit.Literal || node.Kind == edit.Expression) && !strings.Contains(node.Text(), self) {
				found[node] = "probe_" + strconv.Itoa(len(found))
			}
		})
	}
	return found
}

// repointProvisioners rewrites the expressions in a guest's own resource that still evaluate to the original.
// It reports those it cannot rewrite.
func repointProvisioners(d *draft.Draft, from original, pointers map[string][]pointer) (splices []edit.Splice) {
	probed, byGuest := probed(d)
	for _, guest := range d.Added() {
		evaluated, _ := probed.Guest(guest.Address)
		entry, _ := d.Root.Entry(guest.Address)
		own := entry.Node == entry.Resource && len(entry.Guests) == 1
		for _, node := range byGuest[guest.Address].pointing(evaluated, pointers[guest.Address]) {
			value := evaluated.Attributes[byGuest[guest.Address][node]]
			if fresh, known := repointed(value.Text, pointers[guest.Address]); own && known && !value.Sensitive {
				splices = append(splices, node.Spell(value.Text, fresh)...)
			} else {
				d.AddNotes(strayProvisioner(guest, from, node))
			}
		}
	}
	return splices
}

// pointing returns the innermost expressions whose value points at the original, in the order of the file.
func (p probes) pointing(evaluated model.Guest, pointers []pointer) (nodes []*edit.Node) {
	for node, name := range p {
		if slices.ContainsFunc(pointers, func(p pointer) bool { return len(p.spansIn(evaluated.Attributes.Text(name))) > 0 }) {
			nodes = append(nodes, node)
		}
	}
	slices.SortFunc(nodes, func(a, b *edit.Node) int { return a.Start - b.Start })
	return slices.DeleteFunc(slices.Clone(nodes), func(outer *edit.Node) bool {
		return slices.ContainsFunc(nodes, func(inner *edit.Node) bool { return inner != outer && outer.Holds(inner) })
	})
}

func repointed(text string, pointers []pointer) (_ string, known bool) {
	for _, p := range pointers {
		for _, span := range slices.Backward(p.spansIn(text)) {
			if p.new == "" {
				return "", false
			}
			text = text[:span.Start] + p.new + text[span.End:]
		}
	}
	return text, true
}

// strayProvisioner returns a blocker, or a warning if other guests already run the same provisioner,
// as workers that join a first node do.
func strayProvisioner(copied model.Guest, from original, node *edit.Node) model.Finding {
	finding := model.Finding{
		Code: codeProvisionerTarget, Severity: model.Blocker, Address: copied.Address,
		Message: fmt.Sprintf("a provisioner of %s points at %s, so its commands would run there", copied.Label(), from.Label()),
	}
	entry, _ := from.files.Root.Entry(from.Address)
	finding.Fix = fmt.Sprintf("In %s, replace %s with a value of the guest's own, such as one from self.",
		wording.Place(entry.Resource), argumentOf(node))
	for _, other := range from.files.Root.Guests() {
		if sibling, _ := from.files.Root.Entry(other.Address); other.Address != from.Address && sibling.Resource == entry.Resource {
			finding.Severity = model.Warning
			break
		}
	}
	return finding
}

// argumentOf names the argument that an expression is part of.
func argumentOf(node *edit.Node) string {
	for node.Owner.Parent.Kind != edit.Body {
		node = node.Owner.Parent
	}
	return node.Owner.Parent.Owner.Key + "." + node.Owner.Key
}
