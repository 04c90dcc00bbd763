package review

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/check"
	"pvefleet/model/impact"
)

// subject is one changed resource while it is checked.
type subject struct {
	*resourceChange
	*Change
}

func (s subject) report(severity model.Severity, code, message, fix string) {
	s.Findings = append(s.Findings, model.Finding{Code: code, Severity: severity, Message: message, Fix: fix, Address: s.address})
}

// refuse reports a blocker, unless the guest's provider is one whose behaviour is not known.
func (s subject) refuse(code, message, fix string) {
	severity := model.Blocker
	if s.isGuest() && !s.isBPG() {
		severity = model.Warning
	}
	s.report(severity, code, message, fix)
}

// sends reports whether the apply writes an attribute, or one below it, to the cluster.
func (s subject) sends(pattern string) bool {
	return s.creates() || slices.ContainsFunc(s.Differences, func(d impact.Difference) bool {
		changed := impact.Pattern(d.Path)
		return impact.Within(changed, pattern) || impact.Within(pattern, changed)
	})
}

// checkValues finds the values that pass the provider's validation, and that Proxmox refuses.
func (s subject) checkValues() {
	if s.sends("tags") {
		s.checkTags()
	}
	for i, nic := range s.will.NICs {
		if !s.creates() && i < len(s.was.NICs) && s.was.NICs[i] == nic {
			continue
		}
		if err := cmp.Or(check.Address(nic.IPv4), check.Address(nic.IPv6), check.Gateway(nic.Gateway), check.Gateway(nic.Gateway6)); err != nil {
			s.refuse("address-invalid", err.Error(), "Write an address as 10.0.0.11/24 or dhcp, and a gateway as 10.0.0.1.")
		}
		if err := check.VLAN(nic.VLAN); err != nil {
			s.refuse("vlan-invalid", err.Error(), "Use a VLAN in that range, or none.")
		}
	}
	if s.resourceType == model.TypeVM && s.sends("memory") && s.will.MemoryMB > 0 && s.will.BalloonMB > s.will.MemoryMB {
		s.refuse("balloon-above-memory", "its balloon minimum is above its memory", "Lower the minimum to "+memoryOf(s.will).String()+" or less.")
	}
}

func (s subject) checkTags() {
	tags := model.SplitTags(strings.Join(s.will.Tags, " "))
	for _, tag := range tags {
		if err := check.Tag(tag); err != nil {
			s.refuse("tag-invalid", err.Error(), "Write a hyphen in place of what is not allowed, as in role-web.")
			return
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(s.will.Tags)), model.CanonicalTags(tags)) {
		s.report(model.Warning, "tags-never-settle", "Proxmox lower-cases tags and drops repeats, so these will differ on every plan",
			"Write each tag once, in lower case.")
	}
}

// extensions lists what Proxmox accepts as the end of a file name, by content type.
var extensions = map[string][]string{
	"import": {".qcow2", ".raw", ".vmdk", ".ova"},
	"iso":    {".iso", ".img"},
	"vztmpl": {".tar", ".tar.gz", ".tar.xz", ".tar.zst", ".tar.bz2"},
}

// checkDownload finds a file name that does not suit its content type, and an image that moves under its URL.
func (s subject) checkDownload() {
	content, name := s.after.Text("content_type"), s.after.Text("file_name")
	refuse := s.refuse
	if name == "" {
		// The provider then takes the name that the server gives, which is usually the URL's.
		address, _, _ := strings.Cut(s.after.Text("url"), "?")
		name = path.Base(address)
		refuse = func(code, message, fix string) { s.report(model.Warning, code, message, fix) }
		if content == "import" && strings.HasSuffix(name, ".img") {
			refuse = s.refuse
		}
	}
	allowed := extensions[content]
	suits := slices.ContainsFunc(allowed, func(extension string) bool { return strings.HasSuffix(strings.ToLower(name), extension) })
	if allowed != nil && !suits && path.Ext(name) != "" && name != "." && s.after.Text("decompression_algorithm") == "" {
		refuse("file-extension", "Proxmox refuses "+name+" as "+content+" content, which takes "+strings.Join(allowed, ", "),
			"Keep the URL, and set a file_name that ends in "+allowed[0]+".")
	}
	if slices.Equal(s.replacePaths, []string{"size"}) {
		s.report(model.Warning, "image-moved", "nobody edited it: the file at its URL, or the stored copy, has another size now",
			"Set overwrite = false, or use a dated URL with a checksum.")
	}
}
