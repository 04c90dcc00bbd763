package starting

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/diagnose"
	"pvefleet/model/versions"
)

// defaultDiskGB is the default of disk_size in the starter's workloads.
const defaultDiskGB = 20

func (d *draft) report(severity model.Severity, code, message, fix string) {
	d.Findings = append(d.Findings, model.Finding{Code: code, Severity: severity, Message: message, Fix: fix})
}

// addFindings reports what must be fixed before the new root creates usable guests.
func (d *draft) addFindings() {
	d.checkConnection()
	d.checkContent()
	d.checkVersion()
	d.checkTemplate()
	b := d.Blueprint
	owner := model.CanonicalTags([]string{"environment-" + b.Environment, "project-" + b.Project})
	if at := slices.IndexFunc(d.cluster.Guests, func(g model.LiveGuest) bool {
		return slices.Contains(g.Tags, owner[0]) && slices.Contains(g.Tags, owner[1])
	}); at >= 0 {
		d.report(model.Warning, "owner-tags-in-use",
			fmt.Sprintf("%s already has the tags %s, so the plan's guardrails would treat its VMID as this root's.",
				d.cluster.Guests[at].Name, strings.Join(owner, " and ")),
			"Choose another project or environment.")
	}
	if isLinux(d) && len(b.PublicKeys) == 0 {
		d.report(model.Warning, "no-ssh-key", "No public key is set, so nobody can log in to the guests.",
			"Add one to ssh_public_keys before the first apply: only new guests get the keys.")
	}
	if isLinux(d) && b.SSH == nil {
		d.report(model.Note, "no-guest-agent", "The guest agent is off, so VMs will not report their addresses.",
			"Set use_cloud_config and proxmox_ssh before the first apply, or qemu_agent_enabled if the template has the agent.")
	}
	d.checkKubernetesNetwork()
}

// kubernetesRanges are the pod and service ranges of the starter's group_vars.
var kubernetesRanges = []string{"10.244.0.0/16", "10.96.0.0/12", "fd00:10:244::/56", "fd00:10:96::/112"}

func (d *draft) checkKubernetesNetwork() {
	for _, inner := range kubernetesRanges {
		if prefix := netip.MustParsePrefix(inner); prefix.Overlaps(d.network) || prefix.Overlaps(d.network6) {
			d.report(model.Warning, "network-overlaps",
				fmt.Sprintf("The nodes' network overlaps %s, which Kubernetes uses for its pods or services.", inner),
				"Choose another range in ansible/group_vars/all.yml before the first run: it cannot be changed afterwards.")
		}
	}
	if isKubernetes(d) && d.Answers[virtualAddressKey] == "" {
		d.report(model.Warning, "network-assumed",
			fmt.Sprintf("The network is a guess: the virtual address is %s, and the nodes follow it.", d.network),
			"Check that these addresses are in your network, and that no DHCP server hands them out.")
	}
}

func (d *draft) checkConnection() {
	switch {
	case d.Survey == nil:
		d.report(model.Warning, "cluster-not-read", "The cluster was not read, so the node, datastores, bridge and VMIDs are unchecked.",
			"Run pvefleet check once the cluster is reachable.")
	case len(d.Survey.Storages) == 0:
		d.report(model.Warning, "cluster-not-visible", "The credentials see no datastore, so datastores, bridge and VMIDs are unchecked.",
			"Grant the token its role with the pveum commands, then run pvefleet check.")
	}
	if d.Blueprint.Endpoint == "" {
		d.report(model.Warning, "no-endpoint", "No Proxmox endpoint is set.", "Set proxmox_endpoint in terraform.tfvars, or PROXMOX_VE_ENDPOINT.")
	}
	if d.Inherited.CAFile != "" && !d.Blueprint.Insecure {
		d.report(model.Note, "provider-ca", "The provider has no setting for a CA file: it uses the system's trust store.",
			"Add "+d.Inherited.CAFile+" to the system's certificates.")
	}
}

func (d *draft) checkVersion() {
	const fix = "Upgrade the cluster, or create a template by hand and run init with --template VMID."
	const needs = "Building the template needs Proxmox VE " + diagnose.ImportsSince + " or later"
	switch {
	case d.Blueprint.CloneTemplate != 0:
	case d.cluster.Version == "":
		d.report(model.Note, "pve-version-unchecked", needs+".",
			"On an older cluster, create a template by hand and run init with --template VMID.")
	case versions.IsOlder(d.cluster.Version, diagnose.ImportsSince):
		d.report(model.Warning, "pve-too-old", fmt.Sprintf("%s, and the cluster runs %s.", needs, d.cluster.Version), fix)
	}
}

// checkContent covers a fresh installation, whose datastore "local" allows neither imports nor snippets.
func (d *draft) checkContent() {
	b := d.Blueprint
	storage, visible := d.cluster.Storage(b.Node, b.FileDatastore)
	if !visible {
		return
	}
	var missing []string
	for kind, needed := range map[string]bool{"import": b.CloneTemplate == 0, "snippets": b.SSH != nil, "vztmpl": b.Starter == Cloud} {
		if needed && !slices.Contains(storage.Content, kind) {
			missing = append(missing, kind)
		}
	}
	if slices.Sort(missing); len(missing) > 0 {
		d.report(model.Warning, "datastore-content",
			fmt.Sprintf("The datastore %s does not allow this content: %s.", storage.Name, strings.Join(missing, ", ")),
			fmt.Sprintf("On a node, run: pvesm set %s --content %s", storage.Name, strings.Join(slices.Concat(storage.Content, missing), ",")))
	}
}

func (d *draft) checkTemplate() {
	b, template := d.Blueprint, d.templateSpec()
	if len(template.Disks) == 0 {
		if b.Starter == Windows && d.Answers["template"] == "" {
			d.report(model.Warning, "template-assumed", fmt.Sprintf("The template's VMID, %d, is a guess.", b.CloneTemplate),
				"Set vm_clone_template_id in terraform.tfvars to the VMID of your Windows template.")
		}
		return
	}
	disk := template.Disks[0]
	storage, _ := d.cluster.Storage(template.Node, disk.Datastore)
	smallest := defaultDiskGB
	if len(b.VMs) > 0 {
		smallest = b.VMs[0].DiskGB
	}
	switch {
	case b.Starter == Windows && !d.cluster.Configs[template.VMID].RunsWindows():
		d.report(model.Warning, "template-not-windows", fmt.Sprintf("The template %s is not marked as Windows.", template.Name),
			"Check vm_clone_template_id in terraform.tfvars.")
	case b.Starter == Windows && template.Node != b.Node && !storage.Shared:
		d.report(model.Warning, "linked-clone-elsewhere",
			fmt.Sprintf("A linked clone must stay on %s, which has its template's disk.", template.Node),
			fmt.Sprintf("Set proxmox_node to %s, or full_clone to true.", template.Node))
	case isLinux(d) && (disk.Slot != "scsi0" || disk.SizeGB > float64(smallest)):
		d.report(model.Warning, "template-disk", fmt.Sprintf("The template's disk is %s, of %g GiB.", disk.Slot, disk.SizeGB),
			fmt.Sprintf("Give each VM disk_interface = %q and a disk_size of at least that, or inherit_disks = true.", disk.Slot))
	}
}
