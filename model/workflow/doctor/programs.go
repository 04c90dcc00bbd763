package doctor

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/internal/provider"
	"pvefleet/model/review"
	"pvefleet/model/versions"
)

// cliForAllFeatures added removed blocks, which pvefleet release needs.
const cliForAllFeatures = "1.7"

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
		c.failWith(e.cliErr, "terraform-unusable", "Fix it, or pass another CLI with --terraform.", e.diagnosis())
		return
	}
	c.Summary = e.command() + " " + e.cli.Version + ", workspace " + e.cli.Workspace
	for _, constraint := range e.Root.Requirements().CLI {
		if !versions.Meets(e.cli.Version, constraint) {
			c.add(model.Blocker, "cli-version", "Install a matching version and pass it with --terraform, or change required_version.",
				"the root requires version %s, and %s is %s", constraint, e.cli.Path, e.cli.Version)
			return
		}
	}
	if versions.IsOlder(e.cli.Version, cliForAllFeatures) {
		c.add(model.Warning, "cli-old", "Upgrade to "+cliForAllFeatures+" or later.",
			"%s %s is too old for some commands: adopt needs 1.5, and release needs %s", e.command(), e.cli.Version, cliForAllFeatures)
	}
}

func (e *examination) provider(c *Check) {
	if _, err := os.ReadFile(filepath.Join(e.Root.Dir(), provider.LockFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.add(model.Blocker, "lock-file-unreadable", "Make the file readable.", "%v", err)
	}
	var summaries []string
	for _, used := range e.Root.Providers() {
		summary := used.Name() + " " + used.Version
		if used.Assumed {
			summary += " is assumed; it is not installed yet, and the first plan does that"
			e.checkProviderSource(c, used)
		}
		summaries = append(summaries, summary)
		e.checkProviderVersion(c, used)
	}
	if source := e.Root.Requirements().ProviderSource; provider.IsFork(source) {
		c.Findings = append(c.Findings, review.ForkWarning(source))
	}
	c.Summary = cmp.Or(strings.Join(summaries, ", "), "the root uses no Proxmox provider")
}

func (e *examination) checkProviderVersion(c *Check, used model.Provider) {
	known, required := provider.BySource(used.Source), e.Root.ProviderConstraints(used)
	upgrade := "`" + e.command() + " init -upgrade`"
	switch {
	case !used.Assumed && !versions.Meets(used.Version, required...):
		c.add(model.Blocker, "provider-version", "Run "+upgrade+", and review the next plan carefully.",
			"the lock file has version %s, and the root requires %s", used.Version, strings.Join(required, ", "))
	case known.IsTooOld(used.Version):
		c.add(model.Warning, "provider-old", "Allow a later version in required_providers, run "+upgrade+", and review the next plan carefully.",
			"pvefleet has no rules for versions before %s, so the effect of every update with %s is unknown", known.Oldest(), used.Version)
	case known.IsNewer(used.Version):
		c.add(model.Note, "provider-new",
			"Upgrade pvefleet once it supports this version. Replacements come from the plan, so they are correct for any version.",
			"version %s is newer than %s, so the review uses that version's restart rules", used.Version, known.Newest())
	}
}

// checkProviderSource finds a root for which init would look for hashicorp/proxmox.
func (e *examination) checkProviderSource(c *Check, used model.Provider) {
	inRootModule := func(r model.Resource) bool {
		return strings.HasPrefix(r.Address, r.Type) && provider.For(r.Type).Provider.Source == used.Source
	}
	if e.Root.Requirements().ProviderSource == "" && slices.ContainsFunc(e.resources(), inRootModule) {
		c.add(model.Blocker, "provider-source", `Add to the terraform block: required_providers { proxmox = { source = "`+used.Name()+`" } }`,
			"the root does not say where the proxmox provider comes from, so init will not find it")
	}
}
