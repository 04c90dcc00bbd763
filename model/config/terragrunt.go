package config

import (
	"slices"

	"pvefleet/model"
)

// CodeTerragrunt is the finding of a root that Terragrunt runs.
const CodeTerragrunt = "terragrunt"

// ErrTerragrunt matches the error of a Load in or above a Terragrunt unit. That error also matches ErrNoRoot.
var ErrTerragrunt = model.Errorf(ErrNoRoot, "a Terragrunt folder")

const worksWithTerragrunt = `These work with Terragrunt:
  pvefleet review plan.json   reviews a plan, saved in the unit with:
      terragrunt plan -out=tfplan && terragrunt show -json tfplan > plan.json
  pvefleet explain FILE       explains the errors in a log
  pvefleet status             shows the live guests, as the console does;
      set PROXMOX_VE_ENDPOINT and PROXMOX_VE_API_TOKEN first`

func isTerragruntFile(name string) bool {
	return slices.Contains([]string{"terragrunt.hcl", "terragrunt.hcl.json", "terragrunt.stack.hcl"}, name)
}

// noRootError returns the error for a directory without Terraform files.
func noRootError(dir string) error {
	found := false
	walk(dir, ".", maxRootDepth, func(_ string, names []string) bool {
		found = found || slices.ContainsFunc(names, isTerragruntFile)
		return !found
	})
	if found {
		return model.Errorf(ErrTerragrunt,
			"%s uses Terragrunt, whose files pvefleet does not read, so it cannot list, edit or apply here.\n%s", dir, worksWithTerragrunt)
	}
	return model.Errorf(ErrNoRoot, "%s has no Terraform files: name a root with -C, or write one with `pvefleet init`", dir)
}

// noteTerragrunt warns about a unit that has Terraform files of its own. Terraform alone may see neither its inputs nor its state.
func (m *moduleInstance) noteTerragrunt() {
	if names, _ := m.files.list("."); slices.ContainsFunc(names, isTerragruntFile) {
		m.report(model.Finding{
			Code: CodeTerragrunt, Severity: model.Warning,
			Message: "Terragrunt runs this root. pvefleet reads neither its inputs nor its backend, so a plan here may use another state",
			Fix:     "Plan and apply with terragrunt. `pvefleet review` reads the output of `terragrunt show -json`.",
		})
	}
}
