package editing

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/tfaddr"
)

const kindRename editKind = "rename"

// RenameRequest gives a guest another name.
type RenameRequest struct {
	// Guest is a name, key or address. When it is a key that is only part of the name, NewName replaces that part.
	Guest, NewName string
}

// Rename proposes a new name for a guest, with a moved block for all that is keyed by the old one.
func (e Editor) Rename(request RenameRequest) (*Proposal, error) {
	guest, err := e.find(request.Guest)
	if err != nil {
		return nil, err
	}
	d := e.newDraft()
	r, err := d.renamingOf(guest, request)
	if err != nil {
		return nil, err
	}
	if d, err = r.rewrite(); err != nil {
		return nil, err
	}
	moves := r.pair(d.root)
	renamed, err := r.verify(d, moves)
	if err != nil {
		return nil, err
	}
	blocks := wholeModules(moves)
	if d, err = d.With(d.redirections(blocks)); err == nil {
		d, err = d.withMoves(blocks, e.state())
	}
	if err != nil {
		return nil, err
	}
	recorded, err := json.Marshal(blocks)
	if err != nil {
		return nil, err
	}
	return d.propose(editIntent{
		Kind: kindRename, Summary: fmt.Sprintf("rename %s to %s", label(guest), label(renamed)),
		Details: map[string]string{"moves": string(recorded), "workspace": e.Root.Workspace()},
		Guests:  []string{renamed.Address}, Moves: moves, Findings: slices.Concat(r.leftBehind(d, moves), d.otherEnvironments()),
	}), nil
}

// renaming is a guest's old and new name, and its old and new key or label.
type renaming struct {
	*draft
	guest          model.Guest
	entry          config.Entry
	name           string
	oldKey, newKey string
}

func (d *draft) renamingOf(guest model.Guest, request RenameRequest) (renaming, error) {
	entry, err := d.entry(guest)
	if err != nil {
		return renaming{}, err
	}
	wanted := strings.TrimSpace(request.NewName)
	r := renaming{draft: d, guest: guest, entry: entry, name: wanted, oldKey: guest.Key, newKey: guest.Key}
	switch {
	case wanted == "":
		return r, usage("give the new name")
	case entry.Group && entry.Positional && d.companionFor(guest, entry, guest.FactPath(model.FactName)) != nil:
		return r, r.checkFree()
	case len(entry.Guests) > 1:
		return r, model.Errorf(model.ErrRefused, "%s is one of %d guests whose names are computed, at %s: give it an entry of its own first", label(guest), len(entry.Guests), entry.Node.Location)
	}
	byKey := strings.EqualFold(strings.TrimSpace(request.Guest), guest.Key) && guest.Key != guest.Name
	keyIsPart := strings.Contains(guest.Name, asHostName(guest.Key))
	if _, whole := unwrap(guest.Name, wanted, asHostName(guest.Key)); byKey && keyIsPart && !whole {
		r.name = replaceLast(guest.Name, asHostName(guest.Key), asHostName(wanted))
	}
	inner, wrapped := unwrap(guest.Name, r.name, asHostName(guest.Key))
	switch {
	case len(d.numberedFields(guest, entry)) > 0:
	case d.keyFeeds(guest, guest.FactPath(model.FactName)) || guest.Key == guest.Name:
		if r.newKey = cmp.Or(inner, r.name); !wrapped && keyIsPart {
			r.name = replaceLast(guest.Name, guest.Key, r.newKey)
		}
	case (byKey || keyIsPart) && !d.keyFeeds(guest, guest.FactPath(model.FactVMID)) && !d.keyFeeds(guest, guest.FactPath(model.FactIP)):
		if r.newKey, _, _ = strings.Cut(cmp.Or(inner, wanted), "."); strings.Contains(guest.Key, "_") {
			r.newKey = strings.ReplaceAll(r.newKey, "-", "_")
		}
	}
	if entry.Node.Kind == config.Block {
		if r.newKey = notInLabels.ReplaceAllString(r.newKey, "_"); strings.IndexAny(r.newKey, "0123456789-") == 0 {
			r.newKey = "vm_" + r.newKey
		}
	}
	return r, r.checkFree()
}

func asHostName(key string) string { return strings.ReplaceAll(key, "_", "-") }

func replaceLast(text, old, replacement string) string {
	at := strings.LastIndex(text, old)
	if at < 0 {
		return text
	}
	return text[:at] + replacement + text[at+len(old):]
}

func (r renaming) checkFree() error {
	if err := check.Name(r.guest.Kind, r.name); err != nil {
		return model.Errorf(model.ErrRefused, "%w", err)
	}
	for _, other := range r.root.Guests() {
		if other.Address != r.guest.Address && strings.EqualFold(other.Name, r.name) {
			return model.Errorf(model.ErrRefused, "%s is already declared, at %s: choose another name", other.Name, other.Location)
		}
	}
	if r.entry.Collection == nil || r.entry.Collection.Kind == config.List {
		return nil
	}
	for _, sibling := range r.entry.Collection.Children {
		if r.newKey != r.oldKey && keyOf(sibling) == r.newKey && (sibling.Kind != config.Block || sibling.Key == r.entry.Node.Key) {
			return model.Errorf(model.ErrRefused, "%s already has an entry named %s: choose another name", sibling.Location, r.newKey)
		}
	}
	return nil
}

// keyOf returns a member's key, or a block's last label.
func keyOf(node *config.Node) string {
	if len(node.Labels) > 0 {
		return node.Labels[len(node.Labels)-1]
	}
	return node.Key
}

// rewrite changes the key wherever the guest is looked up by it, and the name wherever it is written.
func (r renaming) rewrite() (*draft, error) {
	var splices []edit.Splice
	references := map[string]string{}
	for _, node := range r.keyedNodes() {
		written, err := r.Node(node)
		if err == nil {
			err = written.Owner.Parent.CheckKey(r.newKey)
		}
		if err != nil {
			return nil, err
		}
		splices = append(splices, written.Owner.Rename(r.newKey)...)
		if node.Kind != config.Block {
			references[r.referenceTo(node, r.oldKey)] = r.referenceTo(node, r.newKey)
		}
	}
	splices = append(splices, r.redirections(references)...)
	for _, node := range r.namingNodes() {
		written, err := r.Node(node)
		if err != nil {
			return nil, err
		}
		replaced, err := placeOf(written, nil).put(edit.String(r.respell(written.Value().Text)))
		if err != nil {
			return nil, err
		}
		splices = append(splices, replaced...)
	}
	following, files, err := r.renameSiblings()
	if err != nil {
		return nil, err
	}
	if r.entry.Shape == config.WholeFile && stemOf(r.entry.Node.File) == r.oldKey {
		files[r.entry.Node.File] = r.newKey
	}
	return r.withFilesRenamed(append(splices, following...), files)
}

// keyedNodes returns the entry, and the members of other maps that are read under the same key.
func (r renaming) keyedNodes() (nodes []*config.Node) {
	if r.newKey == r.oldKey {
		return nil
	}
	add := func(node *config.Node) {
		if keyOf(node) == r.oldKey && !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	if r.entry.Shape != config.ListElement && r.entry.Shape != config.WholeFile {
		add(r.entry.Node)
	}
	for _, resource := range r.root.Resources() {
		if r.entry.Node.Kind == config.Block || resource.Address != r.guest.Address && !strings.Contains(resource.Address, tfaddr.Suffix(r.oldKey)) {
			continue
		}
		for _, origin := range slices.Concat(r.root.Origins(resource.Address, ""), r.root.Origins(resource.Address, "each.key")) {
			for node := origin.Node; node.Parent != nil && origin.Role != config.Selects; node = node.Parent {
				if node.Key == r.oldKey && node.Parent.Kind == config.Object && node.Parent.Parent != nil && node.Editable() && !node.Within(r.entry.Node) && r.isParallel(node.Parent, resource) {
					add(node)
				}
			}
		}
	}
	return nodes
}

// isParallel tells a second map of the same guests from a table that happens to have the key, such as one of sizes.
func (r renaming) isParallel(collection *config.Node, reader model.Resource) bool {
	if model.IsGuestType(reader.Type) && reader.Address != r.guest.Address {
		return false
	}
	return !slices.ContainsFunc(collection.Children, func(member *config.Node) bool {
		_, err := r.root.Find(member.Key)
		return err != nil
	})
}

// namingNodes returns the strings that the name and the key are made from.
func (r renaming) namingNodes() (nodes []*config.Node) {
	add := func(node *config.Node) {
		if node != nil && node.Kind == config.Literal && !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	for _, fields := range r.nameFields(r.guest, r.entry) {
		// A key that stays, such as a role, is no name unless the name is made from it.
		staysKey := len(fields) > 0 && r.newKey == r.oldKey && valueOf(fields.last()).Text == r.oldKey && r.oldKey != r.guest.Name
		if !staysKey || r.feedsFrom(r.guest, r.guest.FactPath(model.FactName), fields) {
			add(r.entry.Node.At(fields.keys()...))
		}
	}
	for _, attribute := range []string{r.guest.FactPath(model.FactName), "each.key"} {
		for _, origin := range r.root.Origins(r.guest.Address, attribute) {
			if text := strings.Trim(origin.Text(), `"'`); !origin.IsKey && origin.Role != config.Selects && (text == r.guest.Name || text == r.oldKey && (attribute != "each.key" || r.newKey != r.oldKey)) {
				add(origin.Node)
			}
		}
	}
	return nodes
}

func (r renaming) respell(text string) string {
	if inner, wrapped := unwrap(r.guest.Name, r.name, text); wrapped {
		return inner
	}
	if text == r.oldKey && text != r.guest.Name && r.newKey != r.oldKey {
		return r.newKey
	}
	return r.name
}

// verify returns the guest as the draft has it, if it has the new name and all others keep theirs.
func (r renaming) verify(after *draft, moves map[string]string) (model.Guest, error) {
	renamed, found := after.guest(cmp.Or(moves[r.guest.Address], r.guest.Address))
	if !found || r.guest.Name != "" && renamed.Name != r.name {
		reason := "it is computed"
		if caused := check.Caused(r.root.Findings(), after.root.Findings()); len(caused) > 0 {
			reason = caused[0].Message
		}
		return renamed, model.Errorf(model.ErrRefused, "the name of %s cannot be made %s by changing its entry (%s), as %s: edit the file by hand, and the plan will offer a moved block",
			label(r.guest), r.name, r.entry.Node.Location, reason)
	}
	for _, other := range r.root.Guests() {
		if now, kept := after.guest(cmp.Or(moves[other.Address], other.Address)); other.Address != r.guest.Address && (!kept || now.Name != other.Name) {
			return renamed, model.Errorf(model.ErrRefused, "%s shares its name's source with %s, so nothing was renamed: give it a name of its own first", label(r.guest), label(other))
		}
	}
	return renamed, nil
}
