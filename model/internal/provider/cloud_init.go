package provider

import "strings"

// instanceData names what Proxmox hashes into a VM's cloud-init instance ID.
type instanceData struct {
	// user and network list the attribute patterns that go into the generated user data and network data.
	user, network string
	// custom reports whether a snippet overrides a generated document: "user", "network" or "meta".
	custom func(values Values, document string) bool
	// enabled reports whether the VM has a cloud-init drive.
	enabled func(*Update) bool
}

// warnOfNewInstance warns about a change to the instance ID, because cloud-init then runs its first-boot steps again.
func (data instanceData) warnOfNewInstance(u *Update) {
	if !u.Changed(data.user+" "+data.network) || !data.enabled(u) || data.custom(u.After, "meta") {
		return
	}
	var labels []string
	for _, d := range u.Differences {
		if !d.NotSent && (d.Within(data.user) && !data.custom(u.After, "user") || d.Within(data.network) && !data.custom(u.After, "network")) {
			d.RerunsCloudInit = true
			labels = append(labels, d.Label)
		}
	}
	if len(labels) > 0 {
		u.Report(Warning, "cloud-init-reruns", "",
			"changing "+strings.Join(labels, ", ")+" makes cloud-init run again at the next start: "+RerunEffects, RerunFix)
		u.Findings[len(u.Findings)-1].Gist = "cloud-init runs again"
	}
}

// RerunEffects is what happens when cloud-init treats a VM as a new instance, and RerunFix how to prepare for it.
const (
	RerunEffects = "SSH host keys change, runcmd runs and packages may upgrade"
	RerunFix     = "To keep the host keys, first put ssh_deletekeys: false in a file under /etc/cloud/cloud.cfg.d in the guest."
)
