// Package standin is an offline stand-in for the bpg/proxmox provider, for the demo and the tests.
// It covers what the starters use, with the real provider's shapes, restarts and refusals, and
// talks to loopback addresses only.
package standin

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

// version is the release of the real provider that the stand-in follows.
const version = "0.111.1"

// programName is what Install calls the executable.
const programName = "terraform-provider-proxmox_v" + version

// StartedAsProvider reports whether Terraform started this process as a plugin. The variable
// alone is not enough, because a shell can inherit it from a provider or a debugging session.
func StartedAsProvider() bool {
	return filepath.Base(os.Args[0]) == programName && os.Getenv("TF_PLUGIN_MAGIC_COOKIE") != ""
}

// Serve speaks the plugin protocol until Terraform is done.
func Serve() {
	plugin.Serve(&plugin.ServeOpts{ProviderFunc: newProvider, ProviderAddr: "registry.terraform.io/bpg/proxmox"})
}

// Install makes a filesystem mirror in dir that offers the executable as bpg/proxmox, to
// Terraform and to OpenTofu. It returns the file to name in TF_CLI_CONFIG_FILE.
func Install(dir, executable string) (string, error) {
	for _, registry := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		folder := filepath.Join(dir, registry, "bpg", "proxmox", version, runtime.GOOS+"_"+runtime.GOARCH)
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return "", err
		}
		if err := os.Symlink(executable, filepath.Join(folder, programName)); err != nil {
			return "", err
		}
	}
	file := filepath.Join(dir, "cli.tfrc")
	settings := fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %s\n  }\n}\n", strconv.Quote(dir))
	return file, os.WriteFile(file, []byte(settings), 0o600)
}

func newProvider() *schema.Provider {
	return &schema.Provider{
		Schema: fields{
			"endpoint":  fromEnvironment(text(""), "ENDPOINT"),
			"insecure":  fromEnvironment(toggle(false), "INSECURE"),
			"api_token": fromEnvironment(secret(), "API_TOKEN"),
			"username":  fromEnvironment(text(""), "USERNAME"),
			"password":  fromEnvironment(secret(), "PASSWORD"),
			"ssh": blocks(1, fields{
				"username": text(""), "agent": toggle(false), "private_key": secret(), "password": secret(),
				"node": blocks(0, fields{"name": required(text("")), "address": required(text("")), "port": whole(22)}),
			}),
		},
		ResourcesMap: map[string]*schema.Resource{
			"proxmox_download_file":                 downloadResource(),
			"proxmox_virtual_environment_container": containerResource(),
			"proxmox_virtual_environment_file":      snippetResource(),
			"proxmox_virtual_environment_vm":        vmResource(),
		},
		DataSourcesMap: map[string]*schema.Resource{
			"proxmox_virtual_environment_containers": guestList("containers", "lxc", "Container"),
			"proxmox_virtual_environment_vms":        guestList("vms", "qemu", "VM"),
		},
		ConfigureContextFunc: func(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
			c, err := newClient(planned(d))
			return c, diagnostics(err)
		},
	}
}

func fromEnvironment(s *schema.Schema, name string) *schema.Schema {
	s.Default, s.DefaultFunc = nil, schema.EnvDefaultFunc("PROXMOX_VE_"+name, nil)
	return s
}
