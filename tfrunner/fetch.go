package tfrunner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/hashicorp/go-version"
	"github.com/hashicorp/hc-install/product"
	"github.com/hashicorp/hc-install/releases"
)

// The releases of Terraform that pvefleet is tested with.
const (
	// CurrentVersion is the one that is fetched.
	CurrentVersion = "1.15.5"
	// PinnedVersion is fetched for a root that allows it, and does not allow the current one.
	PinnedVersion = "1.11.4"
)

const fetchedPrefix = "terraform-"

func cacheDir() string { return filepath.Join(xdg.CacheHome, "pvefleet") }

// fetchedPaths lists the copies in the cache, the newest first.
func fetchedPaths() (paths []string) {
	entries, _ := os.ReadDir(cacheDir())
	var numbers version.Collection
	for _, entry := range entries {
		if number, err := version.NewVersion(strings.TrimPrefix(entry.Name(), fetchedPrefix)); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.SortFunc(numbers, func(a, b *version.Version) int { return b.Compare(a) })
	for _, number := range numbers {
		paths = append(paths, fetchedPath(number))
	}
	return paths
}

func fetchedPath(number *version.Version) string {
	return filepath.Join(cacheDir(), fetchedPrefix+number.Original(), nameTerraform)
}

// Download is a release of Terraform to fetch. The zero value is the current one.
type Download struct{ missing missingError }

// DownloadFor returns the release that would fix an error which matches ErrNotFound.
func DownloadFor(err error) Download {
	if missing, is := errors.AsType[*missingError](err); is {
		return Download{*missing}
	}
	return Download{}
}

// tested returns the newest tested release that the root allows, or nil.
func (d Download) tested() *version.Version {
	for _, text := range []string{CurrentVersion, PinnedVersion} {
		if cli := (release{number: version.Must(version.NewVersion(text))}); cli.satisfies(d.missing.required) {
			return cli.number
		}
	}
	return nil
}

// Name describes the release, such as "Terraform 1.15.5".
func (d Download) Name() string {
	if number := d.tested(); number != nil {
		return "Terraform " + number.String()
	}
	return "the newest Terraform that fits " + strings.Join(d.missing.required, ", ")
}

// Offer is the question to ask before calling Fetch.
func (d Download) Offer() string {
	reason := "Neither terraform nor tofu is on PATH."
	if len(d.missing.unsuitable) > 0 {
		reason = "The installed CLI does not fit the root's required_version."
	}
	return fmt.Sprintf("%s Fetch %s from releases.hashicorp.com into %s?", reason, d.Name(), cacheDir())
}

// Fetch downloads the release into the user's cache, checks its signature, and returns its path.
func (d Download) Fetch(ctx context.Context) (path string, err error) {
	number := d.tested()
	if number == nil {
		number, err = newestRelease(ctx, d.missing.required)
	}
	if err == nil {
		path, err = install(fetchedPath(number), func(dir string) (string, error) {
			exact := releases.ExactVersion{
				Product: product.Terraform, Version: number, InstallDir: dir, LicenseDir: dir, Timeout: 10 * time.Minute,
			}
			return exact.Install(ctx)
		})
	}
	if err != nil {
		return "", fmt.Errorf("fetching %s: %w; install terraform or tofu yourself, or name one with --terraform", d.Name(), err)
	}
	return path, nil
}

func newestRelease(ctx context.Context, required []string) (*version.Version, error) {
	constraints, err := version.NewConstraint(strings.Join(required, ","))
	if err != nil {
		return nil, err
	}
	ascending, err := (&releases.Versions{Product: product.Terraform, Constraints: constraints}).List(ctx)
	if err != nil {
		return nil, err
	}
	if len(ascending) == 0 {
		return nil, errors.New("there is no such release")
	}
	return ascending[len(ascending)-1].(*releases.ExactVersion).Version, nil
}

// FetchOffer is the question to ask before calling Fetch.
func FetchOffer() string { return Download{}.Offer() }

// Fetch downloads the current Terraform. See Download.Fetch.
func Fetch(ctx context.Context) (string, error) { return Download{}.Fetch(ctx) }

// install downloads to a staging directory and then renames, so that path never contains a partial download.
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
		return "", err
	}
	return path, os.Rename(downloaded, path)
}
