package tfrunner

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"time"

	"pvefleet/model/versions"

	"github.com/hashicorp/go-version"
)

const (
	nameTerraform = "terraform"
	nameTofu      = "tofu"
	// versionTimeout allows for a version manager that first installs the CLI.
	versionTimeout = 2 * time.Minute
)

// release is the name and version that a CLI reports. number is nil if it reported none.
type release struct {
	name   string
	number *version.Version
}

var banner = regexp.MustCompile(`(?m)^(Terraform|OpenTofu) v?(\d+\.\d+\.\d+)\S*\s*$`)

// parseRelease reads the output of "version", or the first message of a plan.
func parseRelease(text string) release {
	match := banner.FindStringSubmatch(text)
	if match == nil {
		return release{}
	}
	number, _ := version.NewVersion(match[2])
	return release{name: map[string]string{"Terraform": nameTerraform, "OpenTofu": nameTofu}[match[1]], number: number}
}

// releaseCache caches the results of releaseOf.
var releaseCache sync.Map

// releaseOf runs "version" once per root, because a version manager picks the CLI by folder.
// Neither the file name nor "version -json" distinguishes Terraform from OpenTofu.
func releaseOf(path, dir string) release {
	info, err := os.Stat(path)
	if err != nil {
		return release{}
	}
	key := [3]string{path, dir, info.ModTime().String()}
	if known, cached := releaseCache.Load(key); cached {
		return known.(release)
	}
	ctx, cancel := context.WithTimeout(context.Background(), versionTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, "version")
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, append(os.Environ(), "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=", "TF_LOG="), time.Second
	// A CLI that cannot run is reported by the command that needs it.
	output, _ := cmd.Output()
	found := parseRelease(string(output))
	if found.number != nil {
		releaseCache.Store(key, found)
	}
	return found
}

// satisfies accepts an unknown version or an invalid constraint. Terraform checks those itself.
func (r release) satisfies(required []string) bool {
	return r.number == nil || versions.Meets(r.number.String(), required...)
}
