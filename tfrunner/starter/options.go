// Package starter writes a new Terraform root: one set of .tf files, the settings
// of the chosen starter, and for Kubernetes the Ansible roles.
package starter

import (
	"cmp"
	"net/netip"
	"path"
)

// The starters. They share their .tf files and differ in their settings.
const (
	Cloud      = "cloud"
	Windows    = "windows"
	Kubernetes = "kubernetes"
)

const (
	ubuntuImage     = "https://cloud-images.ubuntu.com/noble/current/noble-server-cloudimg-amd64.img"
	debianImage     = "https://cloud.debian.org/images/cloud/bookworm/latest/debian-12-genericcloud-amd64.qcow2"
	debianContainer = "http://download.proxmox.com/images/system/debian-12-standard_12.12-1_amd64.tar.zst"
)

// Options are the settings of a new root. A zero value takes the starter's default.
type Options struct {
	Starter  string
	Endpoint string
	Insecure bool
	// Token is written to a private file that git ignores. Empty leaves it to the environment.
	Token string

	Node                 string
	Environment, Project string
	// Datastore holds disks. FileDatastore holds images, container templates and snippets.
	Datastore, FileDatastore string
	SharedDatastores         []string
	Bridge                   string
	Nameservers              []string

	// CloneTemplate is the VMID of an existing template. Zero builds one from ImageURL.
	CloneTemplate          int
	ImageURL, ContainerURL string
	TemplateVMID           int
	// NodeTemplates holds the template's VMID on each other node that always keeps one.
	NodeTemplates map[string]int

	User       string
	PublicKeys []string
	// SSH turns on the snippet that installs the guest agent.
	SSH *SSH
	S3  *S3

	// VirtualAddress is the address that the Kubernetes control planes share.
	VirtualAddress  netip.Addr
	VMs, Containers []Guest
}

// SSH is how the provider logs in to the nodes. With no KeyFile it uses ssh-agent.
type SSH struct {
	Username, KeyFile string
	Nodes             map[string]HostPort
}

// HostPort is where a node's SSH server listens.
type HostPort struct {
	Host string
	Port int
}

// S3 is a bucket for the state, on an S3-compatible server.
type S3 struct {
	Endpoint, Bucket, Key, Region string
}

// Guest is one entry of workloads or lxc_workloads. A zero field is left out.
type Guest struct {
	Name, Node              string
	VMID                    int
	Cores, MemoryMB, DiskGB int
	Address, Gateway        string
	Address6, Gateway6      string
	Tags                    []string
	// Windows makes it a linked UEFI clone without cloud-init.
	Windows bool
}

func (o Options) withDefaults() Options {
	o.Starter = cmp.Or(o.Starter, Cloud)
	o.Node = cmp.Or(o.Node, "pve")
	o.Environment = cmp.Or(o.Environment, "dev")
	o.Project = cmp.Or(o.Project, o.Starter)
	o.Datastore = cmp.Or(o.Datastore, "local-lvm")
	o.FileDatastore = cmp.Or(o.FileDatastore, "local")
	o.Bridge = cmp.Or(o.Bridge, "vmbr0")
	o.TemplateVMID = cmp.Or(o.TemplateVMID, 9000)
	o.ContainerURL = cmp.Or(o.ContainerURL, debianContainer)
	o.User = cmp.Or(o.User, "ops")
	if o.Starter == Kubernetes {
		o.ImageURL = cmp.Or(o.ImageURL, debianImage)
	}
	o.ImageURL = cmp.Or(o.ImageURL, ubuntuImage)
	if o.SSH != nil {
		ssh := *o.SSH
		ssh.Username = cmp.Or(ssh.Username, "root")
		o.SSH = &ssh
	}
	if o.S3 != nil {
		s3 := *o.S3
		s3.Key = cmp.Or(s3.Key, path.Join(o.Project, o.Environment, "terraform.tfstate"))
		s3.Region = cmp.Or(s3.Region, "us-east-1")
		o.S3 = &s3
	}
	return o
}
