package renaming

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/tfaddr"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/lookup"
	"pvefleet/model/workflow/editing/internal/refactoring"
	"pvefleet/model/workflow/editing/internal/solve"
	"pvefleet/model/workflow/editing/internal/wording"
	"pvefleet/model/workflow/editing/internal/writing"
)

// Result is a rename that is ready to be proposed.
type Result struct {
	Draft *draft.Draft
	// Guest is the guest under its new name.
	Guest model.Guest
	// Moves maps each old instance address to the new one. Blocks does the same for the moved blocks, which may move a whole module.
	Moves, Blocks map[string]string
	Findings      []model.Finding
}

// Rename gives a guest a new name, and writes a moved block for each address that changes.
// typedAs is the name, key or address by which the user picked the guest.
func Rename(d *draft.Draft, guest model.Guest, typedAs, newName string) (*Result, error) {
	r, err := newRenamer(d, guest, typedAs, newName)
	if err != nil {
		return nil, err
	}
	if d, err = r.rewrite(); err != nil {
		return nil, err
	}
	moves := r.addressMoves(d.Root)
	blocks := wholeModules(moves)
	if d, err = r.redirect(d, blocks); err != nil {
		return nil, err
	}
	renamed, err := r.verify(d, moves)
	if err == nil {
		d, err = refactoring.WithMoves(d, blocks, d.Base.TrustedState())
	}
	if err != nil {
		return nil, err
	}
	findings := slices.Concat(r.leftBehind(d, moves), refactoring.OtherEnvironments(d))
	return &Result{Draft: d, Guest: renamed, Moves: moves, Blocks: blocks, Findings: findings}, nil
}

// renamer holds a guest's old and new name, and its old and new key or label.
type renamer struct {
	*draft.Draft
	guest          model.Guest
	entry          config.Entry
	name           string
	oldKey, newKey string
}

func newRenamer(d *draft.Draft, guest model.Guest, typedAs, newName string) (renamer, error) {
	entry, err := d.Entry(guest)
	if err != nil {
		return renamer{}, err
	}
	wanted := strings.TrimSpace(newName)
	r := renamer{Draft: d, guest: guest, entry: entry, name: wanted, oldKey: guest.Key, newKey: guest.Key}
	switch {
	case wanted == "":
		return r, wording.Usagef("give the new name")
	case entry.Group && entry.Positional && solve.CompanionFor(d, guest, entry, guest.FactPath(model.FactName)) != nil:
		return r, r.checkFree()
	case len(entry.Guests) > 1:
		return r, model.Errorf(model.ErrRefused, "%s is one of %d guests whose names are computed, at %s: give it an entry of its own first",
			guest.Label(), len(entry.Guests), entry.Node.Location)
	}
	byKey := strings.EqualFold(strings.TrimSpace(typedAs), guest.Key) && guest.Key != guest.Name
	keyIsPart := strings.Contains(guest.Name, asHostName(guest.Key))
	if _, whole := solve.InnerText(guest.Name, wanted, asHostName(guest.Key)); byKey && keyIsPart && !whole {
		r.name = replaceLast(guest.Name, asHostName(guest.Key), asHostName(wanted))
	}
	inner, wrapped := solve.InnerText(guest.Name, r.name, asHostName(guest.Key))
	switch {
	case len(lookup.NumberedFields(d, guest, entry)) > 0:
	case lookup.KeyFeeds(d, guest, guest.FactPath(model.FactName)) || guest.Key == guest.Name:
		if r.newKey = cmp.Or(inner, r.name); !wrapped && keyIsPart {
			r.name = replaceLast(guest.Name, guest.Key, r.newKey)
		}
	case (byKey || keyIsPart) && !keyIsNumber(d, guest):
		if r.newKey, _, _ = strings.Cut(cmp.Or(inner, wanted), "."); strings.Contains(guest.Key, "_") {
			r.newKey = strings.ReplaceAll(r.newKey, "-", "_")
		}
	}
	if entry.Node.Kind == config.Block {
		r.newKey = writing.BlockLabel(r.newKey)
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

func (r renamer) checkFree() error {
	if err := check.Name(r.guest.Kind, r.name); err != nil {
		return model.Errorf(model.ErrRefused, "%w", err)
	}
	for _, other := range r.Root.Guests() {
		if other.Address != r.guest.Address && strings.EqualFold(other.Name, r.name) {
			return model.Errorf(model.ErrRefused, "%s is already declared, at %s: choose another name", other.Name, other.Location)
		}
	}
	if r.entry.Collection == nil || r.entry.Collection.Kind == config.List {
		return nil
	}
	for _, sibling := range r.entry.Collection.Children {
		if r.newKey != r.oldKey && lookup.KeyOf(sibling) == r.newKey && (sibling.Kind != config.Block || sibling.Key == r.entry.Node.Key) {
			return model.Errorf(model.ErrRefused, "%s already has an entry named %s: choose another name", sibling.Location, r.newKey)
		}
	}
	return nil
}

// rewrite changes the key wherever the guest is looked up by it, and the name wherever it is written.
func (r renamer) rewrite() (*draft.Draft, error) {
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
			references[refactoring.ReferenceTo(r.Draft, node, r.oldKey)] = refactoring.ReferenceTo(r.Draft, node, r.newKey)
		}
	}
	splices = append(splices, refactoring.Redirections(r.Draft, ".", references)...)
	for _, node := range r.namingNodes() {
		written, err := r.Node(node)
		if err != nil {
			return nil, err
		}
		replaced, err := writing.PlaceOf(written, nil).Put(edit.String(r.renamedText(written.Value().Text)))
		if err != nil {
			return nil, err
		}
		splices = append(splices, replaced...)
	}
	following, files, err := r.renameSiblings()
	if err != nil {
		return nil, err
	}
	if r.entry.Shape == config.WholeFile && lookup.FileStem(r.entry.Node.File) == r.oldKey {
		files[r.entry.Node.File] = r.newKey
	}
	return withFilesRenamed(r.Draft, append(splices, following...), files)
}

// redirect updates the references to what moved, and then those to a relabelled block as a whole, such as a splat in its own module.
func (r renamer) redirect(d *draft.Draft, moves map[string]string) (*draft.Draft, error) {
	d, err := d.With(refactoring.Redirections(d, ".", moves))
	block := r.entry.Node
	if err != nil || block.Kind != config.Block || r.newKey == r.oldKey {
		return d, err
	}
	label := map[string]string{refactoring.BlockReference(block, r.oldKey): refactoring.BlockReference(block, r.newKey)}
	return d.With(refactoring.Redirections(d, path.Dir(block.File), label))
}

// keyedNodes returns the entry, and the members of other maps that are read under the same key.
func (r renamer) keyedNodes() (nodes []*config.Node) {
	if r.newKey == r.oldKey {
		return nil
	}
	add := func(node *config.Node) {
		if lookup.KeyOf(node) == r.oldKey && !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	if r.entry.Shape != config.ListElement && r.entry.Shape != config.WholeFile {
		add(r.entry.Node)
	}
	for _, resource := range r.Root.Resources() {
		hasKey := strings.Contains(resource.Address, tfaddr.Suffix(r.oldKey))
		if r.entry.Node.Kind == config.Block || resource.Address != r.guest.Address && !hasKey {
			continue
		}
		for _, origin := range slices.Concat(r.Root.Origins(resource.Address, ""), r.Root.Origins(resource.Address, "each.key")) {
			for node := origin.Node; node.Parent != nil && origin.Role != config.Selects; node = node.Parent {
				inMap := node.Key == r.oldKey && node.Parent.Kind == config.Object && node.Parent.Parent != nil
				if inMap && node.Editable() && !node.Within(r.entry.Node) && r.isParallel(node.Parent, resource) {
					add(node)
				}
			}
		}
	}
	return nodes
}

// isParallel is true for a second map of the same guests, and false for a table that only happens to have the key, such as one of sizes.
func (r renamer) isParallel(collection *config.Node, reader model.Resource) bool {
	if model.IsGuestType(reader.Type) && reader.Address != r.guest.Address {
		return false
	}
	return !slices.ContainsFunc(collection.Children, func(member *config.Node) bool {
		_, err := r.Root.Find(member.Key)
		return err != nil
	})
}

// namingNodes returns the strings that the name and the key are made from.
func (r renamer) namingNodes() (nodes []*config.Node) {
	add := func(node *config.Node) {
		if node != nil && node.Kind == config.Literal && !slices.Contains(nodes, node) {
			nodes = append(nodes, node)
		}
	}
	for _, fields := range lookup.NameFields(r.Draft, r.guest, r.entry) {
		// A key that stays, such as a role, is only renamed if the name is built from it.
		staysKey := len(fields) > 0 && r.newKey == r.oldKey && fieldtree.ValueOf(fields.Last()).Text == r.oldKey && r.oldKey != r.guest.Name
		if !staysKey || lookup.FeedsFrom(r.Draft, r.guest, r.guest.FactPath(model.FactName), fields) {
			add(r.entry.Node.At(fields.Keys()...))
		}
	}
	for _, attribute := range []string{r.guest.FactPath(model.FactName), "each.key"} {
		for _, origin := range r.Root.Origins(r.guest.Address, attribute) {
			text := strings.Trim(origin.Text(), `"'`)
			isOldKey := text == r.oldKey && (attribute != "each.key" || r.newKey != r.oldKey)
			if !origin.IsKey && origin.Role != config.Selects && (text == r.guest.Name || isOldKey) {
				add(origin.Node)
			}
		}
	}
	return nodes
}

func (r renamer) renamedText(text string) string {
	if inner, wrapped := solve.InnerText(r.guest.Name, r.name, text); wrapped {
		return inner
	}
	if text == r.oldKey && text != r.guest.Name && r.newKey != r.oldKey {
		return r.newKey
	}
	return r.name
}

// verify returns the renamed guest. It fails unless that guest has the new name and all others keep theirs.
func (r renamer) verify(after *draft.Draft, moves map[string]string) (model.Guest, error) {
	renamed, found := after.Guest(cmp.Or(moves[r.guest.Address], r.guest.Address))
	if !found || r.guest.Name != "" && renamed.Name != r.name {
		reason := "it is computed"
		if caused := check.Caused(r.Root.Findings(), after.Root.Findings()); len(caused) > 0 {
			reason = caused[0].Message
		}
		return renamed, model.Errorf(model.ErrRefused, "%s cannot be renamed to %s by changing its entry (%s), because %s: "+
			"edit the file by hand, and the plan will offer a moved block",
			r.guest.Label(), r.name, r.entry.Node.Location, reason)
	}
	for _, other := range r.Root.Guests() {
		now, kept := after.Guest(cmp.Or(moves[other.Address], other.Address))
		if other.Address != r.guest.Address && (!kept || now.Name != other.Name) {
			return renamed, model.Errorf(model.ErrRefused, "%s and %s get their names from the same value, so nothing was renamed: "+
				"give it a name of its own first", r.guest.Label(), other.Label())
		}
	}
	return renamed, nil
}

// keyIsNumber reports whether the guest's VMID or IP address comes from its key. A rename must keep such a key.
func keyIsNumber(d *draft.Draft, guest model.Guest) bool {
	return lookup.KeyFeeds(d, guest, guest.FactPath(model.FactVMID)) || lookup.KeyFeeds(d, guest, guest.FactPath(model.FactIP))
}
