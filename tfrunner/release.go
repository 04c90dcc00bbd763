package tfrunner

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/go-version"
)

const (
	nameTerraform = "terraform"
	nameTofu      = "tofu"
	// versionTimeout allows for a version manager that first installs the CLI.
	versionTimeout = 2 * time.Minute
)

// release is what a CLI says that it is. Its number is nil when it did not say.
type release struct {
	name   string
	number *version.Version
}

var banner = regexp.MustCompile(`(?m)^(Terraform|OpenTofu) v?(\d+\.\d+\.\d+)\S*\s*$`)

// releaseIn reads the output of "version", or the first message of a plan.
func releaseIn(text string) release {
	match := banner.FindStringSubmatch(text)
	if match == nil {
		return release{}
	}
	number, _ := version.NewVersion(match[2])
	return release{name: map[string]string{"Terraform": nameTerraform, "OpenTofu": nameTofu}[match[1]], number: number}
}

// askedReleases holds the answers of releaseOf.
var askedReleases sync.Map

// releaseOf asks a CLI once for each root, since a version manager goes by the folder.
// The file's name does not tell the two CLIs apart, and nor does "version -json".
func releaseOf(path, dir string) release {
	info, err := os.Stat(path)
	if err != nil {
		return release{}
	}
	key := [3]string{path, dir, info.ModTime().String()}
	if known, asked := askedReleases.Load(key); asked {
		return known.(release)
	}
	ctx, cancel := context.WithTimeout(context.Background(), versionTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "version")
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, append(os.Environ(), "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=", "TF_LOG="), time.Second
	// A CLI that cannot run is reported by the command that needs it.
	output, _ := cmd.Output()
	found := releaseIn(string(output))
	if found.number != nil {
		askedReleases.Store(key, found)
	}
	return found
}

// fits leaves a version or a constraint that cannot be read to Terraform.
func (r release) fits(required []string) bool {
	return r.number == nil || !slices.ContainsFunc(required, func(text string) bool {
		constraint, err := version.NewConstraint(text)
		return err == nil && !constraint.Check(r.number)
	})
}
