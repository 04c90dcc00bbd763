package doctor

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/paths"
	"pvefleet/model/versions"
)

func (e *examination) path(name string) string { return paths.In(e.Root.Dir(), name) }

// size returns the size of a file in the root, or -1 if it does not exist.
func (e *examination) size(name string) int64 {
	info, err := os.Stat(e.path(name))
	if err != nil {
		return -1
	}
	return info.Size()
}

func (e *examination) backend(c *Check) {
	backend := e.Root.Backend()
	c.Summary = backend.Type + " backend, "
	switch {
	case e.stateErr != nil:
		c.Summary += "cannot be read"
		c.failWith(e.stateErr, "state-unreadable",
			"Check the backend's settings and credentials: `"+e.command()+" state pull` must work.", e.diagnosis())
	case e.state == nil:
		c.Summary += "not initialized yet; the first plan does that"
	default:
		c.Summary += model.Count(len(e.state.Guests), "guest") + " recorded"
	}
	if e.size(model.ErroredStateFile) >= 0 {
		c.add(model.Blocker, "errored-state", "Run `pvefleet recover` to push it to the backend, or move the file away if you already pushed it.",
			"errored.tfstate contains a state that an earlier apply could not save")
	}
	for _, finding := range e.Root.Findings() {
		if finding.Code == config.CodeRemoteExecution || finding.Code == config.CodeTerragrunt {
			c.Findings = append(c.Findings, finding)
		}
	}
	settings := e.backendSettings(backend)
	switch backend.Type {
	case "local":
		e.localState(c, backend)
	case "s3":
		e.s3(c, settings)
	case "http":
		if settings["address"] && !settings["lock_address"] && e.Machine.Getenv("TF_HTTP_LOCK_ADDRESS") == "" {
			c.add(model.Warning, "state-unlocked", "Set lock_address and unlock_address in the backend.",
				"the state has no lock, so concurrent applies can drop guests from it")
		}
	}
}

// localState finds the empty file that Terraform can leave when it is interrupted twice.
func (e *examination) localState(c *Check, backend model.Backend) {
	file := cmp.Or(backend.Settings.Text("path"), "terraform.tfstate")
	if workspace := e.Root.Workspace(); workspace != "default" {
		file = filepath.Join(cmp.Or(backend.Settings.Text("workspace_dir"), "terraform.tfstate.d"), workspace, "terraform.tfstate")
	}
	if e.size(file) == 0 && e.size(file+".backup") > 0 {
		c.add(model.Blocker, "state-emptied",
			"If no apply is running, copy "+file+".backup over it. Then check the next plan for guests that are missing from the backup.",
			"%s is empty while its backup is not, so a plan would create every guest again", file)
	}
}

// backendSettings returns the settings that are set, in the files or by an earlier init --backend-config.
func (e *examination) backendSettings(backend model.Backend) map[string]bool {
	set := map[string]bool{}
	for path, value := range backend.Settings {
		name, _, _ := strings.Cut(path, ".")
		set[name] = value.Text != "false"
	}
	var initialized struct {
		Backend struct {
			Type   string
			Config map[string]json.RawMessage
		}
	}
	// Before the first init there is no such file.
	content, _ := os.ReadFile(e.path(filepath.Join(model.DataDir(e.Machine.Getenv), "terraform.tfstate")))
	if json.Unmarshal(content, &initialized) == nil && initialized.Backend.Type == backend.Type {
		for name, value := range initialized.Backend.Config {
			set[name] = set[name] || !slices.Contains([]string{"null", "false", `""`}, string(value))
		}
	}
	return set
}

func (e *examination) s3(c *Check, settings map[string]bool) {
	// Without a bucket, the settings will come from --backend-config.
	if !settings["bucket"] {
		return
	}
	switch {
	case !settings["use_lockfile"] && !settings["dynamodb_table"]:
		c.add(model.Warning, "state-unlocked", "Set use_lockfile = true in the backend. It needs version 1.10 of Terraform or OpenTofu.",
			"the state has no lock, so concurrent applies can drop guests from it")
	case settings["use_lockfile"] && versions.IsOlder(e.cli.Version, "1.10"):
		c.add(model.Blocker, "cli-version", "Upgrade to 1.10 or later.", "%s %s does not support use_lockfile", e.command(), e.cli.Version)
	}
	unset := func(name string) bool { return e.Machine.Getenv(name) == "" }
	if !settings["endpoint"] && !settings["endpoints"] && unset("AWS_ENDPOINT_URL_S3") && unset("AWS_ENDPOINT_URL") {
		return
	}
	wanted := []string{"skip_credentials_validation", "skip_requesting_account_id", "skip_s3_checksum"}
	skips := slices.DeleteFunc(wanted, func(name string) bool { return settings[name] })
	if len(skips) > 0 {
		c.add(model.Warning, "s3-settings", "Set "+strings.Join(skips, ", ")+" to true in the backend.",
			"the bucket has a custom endpoint, but the backend will look up the account at AWS or send checksums that such servers reject")
	}
	if slices.ContainsFunc(model.S3ChecksumVariables, unset) {
		c.add(model.Note, "s3-checksum", "export "+strings.Join(model.S3ChecksumVariables, "=when_required ")+"=when_required",
			"pvefleet sets two checksum variables for its own runs; "+
				"without them, %s run by hand may fail to save the state after it has changed guests", e.command())
	}
}
