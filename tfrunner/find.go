package tfrunner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/adrg/xdg"
	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
)

// PinnedVersion is the release of Terraform that Fetch installs.
const PinnedVersion = "1.11.4"

// ErrNotFound means that no CLI is installed, which Fetch can put right.
var ErrNotFound = errors.New("neither terraform nor tofu is on PATH: install one, name it with --terraform, or run `pvefleet plan` on a terminal to have Terraform " + PinnedVersion + " fetched")

// Find returns the absolute path of the CLI to run: the one named by the flag or by
// PVEFLEET_TERRAFORM, else the one that the root calls for, else the other, else a fetched one.
func Find(named string, wantsTofu bool) (string, error) {
	if named = cmp.Or(named, os.Getenv("PVEFLEET_TERRAFORM")); named != "" {
		path, err := exec.LookPath(named)
		if err != nil {
			return "", fmt.Errorf("cannot run Terraform: %w; correct --terraform or PVEFLEET_TERRAFORM", err)
		}
		return filepath.Abs(path)
	}
	candidates := []string{"terraform", "tofu", cachedPath()}
	if wantsTofu {
		// Terraform would skip the root's .tofu files, and plan to destroy all that they declare.
		candidates = []string{"tofu"}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	if wantsTofu {
		return "", errors.New("this root is written for OpenTofu, and tofu is not on PATH: install it, or name the CLI to run with --terraform")
	}
	return "", ErrNotFound
}

func cachedPath() string {
	return filepath.Join(xdg.CacheHome, "pvefleet", "terraform-"+PinnedVersion, "terraform")
}

// FetchOffer is the question to put before calling Fetch.
func FetchOffer() string {
	return fmt.Sprintf("Neither terraform nor tofu is on PATH. Fetch Terraform %s from releases.hashicorp.com into %s?", PinnedVersion, filepath.Dir(cachedPath()))
}

// Fetch downloads the pinned Terraform into the user's cache, checks its signature, and returns its path.
func Fetch(ctx context.Context) (string, error) {
	return install(cachedPath(), func(dir string) (string, error) {
		release := releases.ExactVersion{
			Product: product.Terraform, Version: version.Must(version.NewVersion(PinnedVersion)),
			InstallDir: dir, LicenseDir: dir, Timeout: 10 * time.Minute,
		}
		return release.Install(ctx)
	})
}

// install downloads beside the final place, so that a broken download is never found there.
func install(path string, download func(dir string) (string, error)) (string, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	staging, err := os.MkdirTemp(dir, "download-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)
	downloaded, err := download(staging)
	if err != nil {
		return "", fmt.Errorf("fetching Terraform %s: %w; install terraform or tofu yourself, or name one with --terraform", PinnedVersion, err)
	}
	return path, os.Rename(downloaded, path)
}
