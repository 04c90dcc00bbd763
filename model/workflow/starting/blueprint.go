package starting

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

// Blueprint holds the settings of a new root. A zero value takes the starter's default.
type Blueprint struct {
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
	// Windows makes it a linked clone without cloud-init.
	Windows bool
	// BIOS is that of a Windows guest, and ovmf unless it is set.
	BIOS string
}

// WithDefaults fills in what was left unset.
func (b Blueprint) WithDefaults() Blueprint {
	b.Starter = cmp.Or(b.Starter, Cloud)
	b.Node = cmp.Or(b.Node, "pve")
	b.Environment = cmp.Or(b.Environment, "dev")
	b.Project = cmp.Or(b.Project, b.Starter)
	b.Datastore = cmp.Or(b.Datastore, "local-lvm")
	b.FileDatastore = cmp.Or(b.FileDatastore, "local")
	b.Bridge = cmp.Or(b.Bridge, "vmbr0")
	b.TemplateVMID = cmp.Or(b.TemplateVMID, 9000)
	b.ContainerURL = cmp.Or(b.ContainerURL, debianContainer)
	b.User = cmp.Or(b.User, "ops")
	if b.Starter == Kubernetes {
		b.ImageURL = cmp.Or(b.ImageURL, debianImage)
	}
	b.ImageURL = cmp.Or(b.ImageURL, ubuntuImage)
	if b.SSH != nil {
		ssh := *b.SSH
		ssh.Username = cmp.Or(ssh.Username, "root")
		b.SSH = &ssh
	}
	if b.S3 != nil {
		s3 := *b.S3
		s3.Key = cmp.Or(s3.Key, path.Join(b.Project, b.Environment, "terraform.tfstate"))
		s3.Region = cmp.Or(s3.Region, "us-east-1")
		b.S3 = &s3
	}
	return b
}
