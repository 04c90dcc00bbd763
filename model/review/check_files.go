package review

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/impact"
	"pvefleet/model/internal/provider"
)

// extensions lists what Proxmox accepts as the end of a file name, by content type.
var extensions = map[string][]string{
	"import": {".qcow2", ".raw", ".vmdk", ".ova"},
	"iso":    {".iso", ".img"},
	"vztmpl": {".tar", ".tar.gz", ".tar.xz", ".tar.zst", ".tar.bz2"},
}

var movingURL = regexp.MustCompile(`\b(current|latest|daily)\b`)

// storedFile is one side of a resource that puts a file in a datastore.
type storedFile struct {
	values model.Attributes
	*provider.Paths
}

func (c *resourceChange) file(side model.Attributes) storedFile {
	return storedFile{side, &c.descriptor().Paths}
}

func (f storedFile) at(path provider.Path) string { return path.Text(f.values) }

func (f storedFile) name() (name string, explicit bool) { return f.FileNameIn(f.values) }

func (f storedFile) volumeID() string { return f.VolumeID(f.values) }

func (r *reviewer) checkFile(s *reviewedChange) {
	if !s.creates() {
		return
	}
	s.checkExtension()
	switch file := s.file(s.after); {
	case impact.IsDownload(s.resourceType):
		s.checkURL()
	case file.at(file.ContentType) == "snippets":
		r.checkUpload(s)
	}
	if r.Survey != nil {
		r.checkFilePlace(s)
	}
}

func (s *reviewedChange) checkExtension() {
	file := s.file(s.after)
	content := file.at(file.ContentType)
	name, explicit := file.name()
	allowed := extensions[content]
	suits := slices.ContainsFunc(allowed, func(extension string) bool { return strings.HasSuffix(strings.ToLower(name), extension) })
	if allowed == nil || suits || name == "" || file.at(file.Decompress) != "" {
		return
	}
	// Newer releases accept more extensions, but these two are known to be refused.
	mixedUp := content == "import" && path.Ext(name) == ".img" || content == "iso" && path.Ext(name) == ".qcow2"
	if mixedUp || explicit {
		s.report(model.BlockerIf(mixedUp), "file-extension",
			fmt.Sprintf("Proxmox refuses %s as %s content, which requires %s", name, content, strings.Join(allowed, ", ")),
			"Keep the source, and set a file_name that ends in "+allowed[0]+".")
	}
}

func (s *reviewedChange) checkURL() {
	const fix = "Set overwrite = false, or use a dated URL with a checksum."
	if file := s.file(s.after); slices.Equal(s.replacePaths, file.Size.All()) {
		s.report(model.Warning, "image-changed", "it was not edited: the file at its URL, or the stored copy, changed size", fix)
	} else if file.Overwrite.Bool(s.after, true) && movingURL.MatchString(file.at(file.Source)) {
		s.report(model.Note, "moving-url",
			"its URL serves a new file with each release, which will replace this file and what is built from it", fix)
	}
}

func (r *reviewer) checkUpload(s *reviewedChange) {
	if r.connection.Token != "" && r.connection.SSH == nil {
		s.report(model.Warning, "snippet-needs-ssh", "a snippet is uploaded over SSH, and the provider has a token but no ssh block",
			"Add an ssh block with a user, and a key or an agent, unless PROXMOX_VE_SSH_* variables set them.")
	}
	if s.replaces() && s.sends(string(s.descriptor().Paths.Content)) && len(s.replacePaths) > 0 && !s.reachesGuests {
		r.checkNewText(s)
	}
}

// checkNewText reports how a snippet's new text affects the VMs that are kept. Proxmox hashes a VM's user and network data into
// its instance ID, unless a meta-data snippet sets one.
func (r *reviewer) checkNewText(s *reviewedChange) {
	var rerun []string
	for _, vm := range r.plan.resources {
		paths := &vm.descriptor().Paths
		hashed := paths.UserSnippet + " " + paths.NetworkSnippet
		usesSnippet := slices.Contains(hashed.Texts(vm.before), s.before.Text("id"))
		if !vm.deletes() && !vm.was.Template && usesSnippet && paths.MetaSnippet.Text(vm.before) == "" {
			rerun = append(rerun, nameOf(vm))
		}
	}
	if len(rerun) > 0 {
		s.report(model.Warning, "cloud-init-reruns",
			"the new text makes cloud-init run again at the next start of "+listNames(rerun)+": "+provider.RerunEffects, provider.RerunFix)
		return
	}
	s.report(model.Note, "first-boot-only",
		"existing guests are kept, and run the new text only when cloud-init runs again, such as after a new name or address",
		"To run it now, recreate a guest with --replace.")
}

func (r *reviewer) checkFilePlace(s *reviewedChange) {
	file := s.file(s.after)
	node, name, content := file.at(file.Node), file.at(file.Datastore), file.at(file.ContentType)
	sure := !r.severalClusters
	if _, known := r.Survey.Node(node); !known {
		if node != "" && len(r.Survey.Nodes) > 0 {
			s.report(model.BlockerIf(sure), "unknown-node", fmt.Sprintf(check.NoNode, node),
				"Use the node's name as Proxmox shows it.")
		}
		return
	}
	r.checkOnline(s, node, sure)
	if name == "" || s.has("node-offline") || r.changesType("storage") {
		return
	}
	storage, found := r.Survey.Storage(node, name)
	if !found && r.Survey.Permissions.Allows(model.StorageACL(name), "Datastore.Audit") {
		s.report(model.BlockerIf(sure), "unknown-datastore", fmt.Sprintf(check.NoDatastore, node, name),
			"Correct "+string(file.Datastore)+".")
	} else if content != "" && !storage.Accepts(content) {
		s.report(model.BlockerIf(sure), "datastore-content", fmt.Sprintf(check.WrongContent, name, content),
			fmt.Sprintf("Run on a node: pvesm set %s --content %s", name, strings.Join(append(slices.Clone(storage.Content), content), ",")))
	}
}

// provides reports whether a managed file is, or will be, where a guest on this node finds it.
func (r *reviewer) provides(file storedFile, volume, node string) bool {
	if file.values == nil || file.volumeID() != volume {
		return false
	}
	if at := file.at(file.Node); at == node || at == "" {
		return true
	}
	if r.Survey == nil {
		return false
	}
	storage, _ := r.Survey.Storage(node, file.at(file.Datastore))
	return storage.Shared
}

// checkDeletedSnippets finds the VMs that still use a snippet which the plan deletes.
func (r *reviewer) checkDeletedSnippets() {
	for _, vm := range r.plan.resources {
		if vm.descriptor().Paths.Snippets == "" || vm.deletes() {
			continue
		}
		volumes := neededVolumes(vm)
		if vm.actions.Forget() {
			volumes = vm.was.Snippets
		}
		for _, volume := range volumes {
			r.checkDeletedSnippet(vm, volume)
		}
	}
}

func (r *reviewer) checkDeletedSnippet(vm *resourceChange, volume string) {
	files, node := r.filesByID[volume], cmp.Or(vm.will.Node, vm.was.Node)
	if slices.ContainsFunc(files, func(f *resourceChange) bool { return r.provides(f.file(f.after), volume, node) }) {
		return
	}
	at := slices.IndexFunc(files, func(f *resourceChange) bool { return f.deletes() && r.provides(f.file(f.before), volume, node) })
	if at < 0 {
		return
	}
	fix := fmt.Sprintf("Keep the snippet, or first remove it from the VM with: qm set %d --delete cicustom", vm.was.VMID)
	if s := r.byAddress[vm.address]; s != nil && s.starts() {
		// A copy on another node may be on storage that the two share.
		copied := slices.ContainsFunc(files, func(f *resourceChange) bool { return f.file(f.after).volumeID() == volume })
		s.report(model.BlockerIf((r.Survey != nil || !copied) && !r.makesUnknownThings), "snippet-missing",
			"this plan deletes "+volume+", which the VM still uses, so it will not start again", fix)
	} else if file := r.byAddress[files[at].address]; file != nil && !file.has("snippet-in-use") {
		file.report(model.Warning, "snippet-in-use", nameOf(vm)+" still uses it, and will not start again without it", fix)
	}
}

// checkVolumes finds a snippet or an image that a guest needs, and that its node does not have.
func (r *reviewer) checkVolumes(s *reviewedChange) {
	if r.Survey == nil || !s.descriptor().FailuresKnown {
		return
	}
	for _, volume := range neededVolumes(s.resourceChange) {
		datastore := model.DatastoreOf(s.will.Node, volume)
		listed, read := r.Survey.Volumes[datastore]
		made := slices.ContainsFunc(r.filesByID[volume], func(f *resourceChange) bool { return f.creates() && f.after != nil })
		if !read || made || slices.Contains(listed, volume) {
			continue
		}
		// The listing leaves out what the token may not use.
		sure := r.Survey.Permissions.Allows(model.StorageACL(datastore.Name), "Datastore.Allocate") && !r.severalClusters && !r.makesUnknownThings
		switch snippet := strings.Contains(volume, ":snippets/"); {
		case snippet && (s.creates() || r.stillPointsAt(s, volume)):
			s.report(model.BlockerIf(sure && s.starts()), "snippet-missing",
				fmt.Sprintf("%s is not on %s, and the VM cannot start without it", volume, s.will.Node),
				fmt.Sprintf("Put the file back, or remove it from the VM with: qm set %d --delete cicustom", s.will.VMID))
		case !snippet && s.will.Kind == model.KindVM:
			s.report(model.BlockerIf(sure), "image-missing", fmt.Sprintf("%s is not on %s", volume, s.will.Node),
				"Download it there first, or correct its id.")
		}
	}
}

func (r *reviewer) stillPointsAt(s *reviewedChange, volume string) bool {
	config := r.Survey.Configs[s.was.VMID]
	return config == nil || strings.Contains(config["cicustom"], volume)
}
