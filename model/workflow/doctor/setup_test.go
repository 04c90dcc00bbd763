package doctor

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/proxmox"
	"pvefleet/proxmox/sim"
)

const (
	versionsFile = `terraform {
  required_version = ">= 1.3"
  required_providers {
    proxmox = { source = "bpg/proxmox", version = ">= 0.60" }
  }
}`
	mainFile = `
resource "proxmox_download_file" "image" {
  node_name    = "pve1"
  datastore_id = "local"
  content_type = "import"
}
resource "proxmox_download_file" "os" {
  node_name    = "pve1"
  datastore_id = "nfs"
  content_type = "vztmpl"
}
resource "proxmox_virtual_environment_file" "vendor" {
  node_name    = "pve2"
  datastore_id = "local"
  content_type = "snippets"
}
resource "proxmox_virtual_environment_vm" "web" {
  name      = "web-01"
  vm_id     = 101
  node_name = "pve2"
  migrate   = true
  clone { vm_id = 9000 }
  agent { enabled = true }
  disk {
    interface    = "scsi0"
    datastore_id = "local-lvm"
  }
  network_device {
    bridge  = "vmbr0"
    vlan_id = 20
  }
  initialization { datastore_id = "local-lvm" }
}`
	lockFile = `provider "registry.terraform.io/bpg/proxmox" {
  version = "0.111.1"
}`
)

// setup is a healthy root, machine and cluster, for a test to spoil.
type setup struct {
	t          *testing.T
	cluster    *sim.Cluster
	files      map[string]string
	connection model.Connection
	offline    bool
	// systemTrusts makes the machine trust the cluster's certificate, which is in caFile.
	systemTrusts bool
	caFile       string
	// These change the cluster's answers in ways that the simulator does not.
	permissions  model.Permissions
	version      string
	versionErr   error
	storagesDown bool

	cli                                       CLI
	state                                     *model.State
	repository                                model.Repository
	agentKeys                                 int
	env                                       map[string]string
	cliErr, stateErr, repositoryErr, agentErr error
}

func newSetup(t *testing.T) *setup {
	cluster, err := sim.Start(sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	cluster.Add(sim.NewVM(101, "web-01", "pve2"), sim.NewVM(500, "legacy-01", "pve1"))
	s := &setup{
		t: t, cluster: cluster, systemTrusts: true, caFile: filepath.Join(t.TempDir(), "ca.pem"),
		files: map[string]string{"versions.tf": versionsFile, "main.tf": mainFile, ".terraform.lock.hcl": lockFile},
		connection: model.Connection{
			Endpoint: cluster.Endpoint(), Token: sim.Token,
			SSH: &model.SSHSettings{Username: "root", Agent: true, Nodes: map[string]string{"pve2": "pve2.example.invalid:22"}},
		},
		cli: CLI{Path: "/bin/terraform", Version: "1.11.4", Workspace: "default"}, state: &model.State{},
		repository: model.Repository{Tracked: []string{"main.tf", "versions.tf"}}, agentKeys: 1, env: map[string]string{},
	}
	s.write(s.caFile, string(cluster.Certificate()))
	return s
}

func (s *setup) write(path, content string) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *setup) edit(file, old, replacement string) {
	if !strings.Contains(s.files[file], old) {
		s.t.Fatalf("%s does not hold %q", file, old)
	}
	s.files[file] = strings.ReplaceAll(s.files[file], old, replacement)
}

func (s *setup) examine() Report {
	dir := filepath.Join(s.t.TempDir(), "root")
	s.write(filepath.Join(dir, "README"), "")
	for name, content := range s.files {
		s.write(filepath.Join(dir, name), content)
	}
	d := Doctor{Connection: s.connection, Machine: s, Connect: s.connect}
	if d.Root, d.RootErr = config.Load(config.Options{Dir: dir}); s.offline {
		d.Connect = nil
	}
	report, err := d.Examine(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	return report
}

func (s *setup) connect(connection model.Connection) (Cluster, error) {
	if s.systemTrusts && connection.CAFile == "" {
		connection.CAFile = s.caFile
	}
	client, err := proxmox.New(connection)
	return alteredCluster{client, s}, err
}

type alteredCluster struct {
	*proxmox.Client
	*setup
}

func (c alteredCluster) Version(ctx context.Context) (string, error) {
	version, err := c.Client.Version(ctx)
	return cmp.Or(c.version, version), cmp.Or(c.versionErr, err)
}

func (c alteredCluster) Survey(ctx context.Context, request model.SurveyRequest) (*model.Survey, error) {
	survey, err := c.Client.Survey(ctx, request)
	if err != nil {
		return nil, err
	}
	if c.permissions != nil {
		survey.Permissions = c.permissions
	}
	for i := range survey.Storages {
		survey.Storages[i].Active = survey.Storages[i].Active && !c.storagesDown
	}
	return survey, nil
}

func (s *setup) CLI(context.Context, *config.Root) (CLI, error) { return s.cli, s.cliErr }

func (s *setup) State(context.Context, *config.Root) (*model.State, error) {
	return s.state, s.stateErr
}

func (s *setup) Repository(context.Context) (model.Repository, error) {
	return s.repository, s.repositoryErr
}

func (s *setup) AgentKeys(context.Context) (int, error) { return s.agentKeys, s.agentErr }

func (s *setup) Getenv(name string) string { return s.env[name] }
