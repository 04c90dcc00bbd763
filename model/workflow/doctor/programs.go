package doctor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-version"

	"pvefleet/model"
	"pvefleet/model/diagnose"
)

const (
	// cliForAllFeatures brought removed blocks, by which a guest is released.
	cliForAllFeatures = "1.7"
	// knownProvider is the release that the rules on restarts and recreation were taken from.
	knownProvider = "0.111"
)

// satisfies leaves a version or a constraint that it cannot read to Terraform.
func satisfies(number, constraint string) bool {
	parsed, versionErr := version.NewVersion(number)
	wanted, constraintErr := version.NewConstraint(constraint)
	return versionErr != nil || constraintErr != nil || wanted.Check(parsed.Core())
}

// command is the CLI's name as the user would type it.
func (e *examination) command() string {
	if strings.Contains(filepath.Base(e.cli.Path), "tofu") {
		return "tofu"
	}
	return "terraform"
}

func (e *examination) terraform(c *Check) {
	if e.cliErr != nil {
		c.Summary = "cannot be run"
		c.failWith(e.cliErr, "terraform-unusable", "Put that right, or name another CLI with --terraform.", e.diagnosis())
		return
	}
	c.Summary = e.command() + " " + e.cli.Version + ", workspace " + e.cli.Workspace
	for _, constraint := range e.Root.Requirements().CLI {
		if !satisfies(e.cli.Version, constraint) {
			c.add(model.Blocker, "cli-version", "Install a version that fits and name it with --terraform, or change required_version.",
				"the root requires version %s, and %s is %s", constraint, e.cli.Path, e.cli.Version)
			return
		}
	}
	if !satisfies(e.cli.Version, ">= "+cliForAllFeatures) {
		c.add(model.Warning, "cli-old", "Upgrade to "+cliForAllFeatures+" or later.",
			"%s %s is too old for everything: adopt needs 1.5, and release needs %s", e.command(), e.cli.Version, cliForAllFeatures)
	}
}

func (e *examination) provider(c *Check) {
	required := e.Root.Requirements()
	lockFile, err := os.ReadFile(filepath.Join(e.Root.Dir(), ".terraform.lock.hcl"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.add(model.Blocker, "lock-file-unreadable", "Make the file readable.", "%v", err)
	}
	locked := diagnose.LockedProviderVersion(lockFile)
	telmate := strings.Contains(required.ProviderSource+strings.ToLower(string(lockFile)), "telmate/proxmox")
	c.Summary = "bpg/proxmox " + locked
	if telmate {
		c.Summary = "Telmate/proxmox " + locked
		c.add(model.Note, "provider-other", "Read Terraform's own plan for each update. A plan's recreations and destructions are still shown.",
			"the rules on restarts are those of bpg/proxmox, so an update of these guests has an unknown impact")
	}
	switch upgrade := "`" + e.command() + " init -upgrade`"; {
	case locked == "":
		c.Summary = strings.TrimSpace(c.Summary) + " is not installed yet; the first plan does that"
		e.checkProviderSource(c)
	case !satisfies(locked, required.ProviderVersion):
		c.add(model.Blocker, "provider-version", "Run "+upgrade+", and read the next plan with care.",
			"the lock file holds version %s, and the root requires %s", locked, required.ProviderVersion)
	case telmate:
	case !satisfies(locked, ">= "+knownProvider):
		c.add(model.Warning, "provider-old", "Allow "+knownProvider+" in required_providers, run "+upgrade+", and read the next plan with care.",
			"version %s may restart guests for other changes than %s, whose rules the review follows", locked, knownProvider)
	case !satisfies(locked, "~> "+knownProvider+".0"):
		c.add(model.Note, "provider-new", "Upgrade pvefleet when it follows. Recreations are read from the plan, and hold for any version.",
			"version %s is newer than %s, whose rules on restarts the review follows", locked, knownProvider)
	}
}

// checkProviderSource finds a root for which init would look for hashicorp/proxmox.
func (e *examination) checkProviderSource(c *Check) {
	if e.Root.Requirements().ProviderSource != "" {
		return
	}
	for _, resource := range e.resources() {
		if strings.HasPrefix(resource.Address, "proxmox_") {
			c.add(model.Blocker, "provider-source", `Add to the terraform block: required_providers { proxmox = { source = "bpg/proxmox" } }`,
				"the root does not say where the proxmox provider comes from, so init will not find it")
			return
		}
	}
}
