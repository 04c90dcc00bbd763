package tfrunner

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/redact"
)

const defaultParallelism = 10

var (
	parallelismArg = regexp.MustCompile(`-parallelism[= ]+["']?(\d+)`)
	// backendVariable matches the variables that backends and providers take credentials from.
	backendVariable = regexp.MustCompile(`^(AWS|ARM|GOOGLE|CONSUL|PG|PM|PROXMOX|TF_HTTP|TF_TOKEN)_`)
)

// parallelism honours TF_CLI_ARGS, which the flag that terraform-exec always passes would override.
func parallelism(chosen int, command task) int {
	inherited := 0
	arguments := os.Getenv("TF_CLI_ARGS") + " " + os.Getenv("TF_CLI_ARGS_"+string(command))
	for _, match := range parallelismArg.FindAllStringSubmatch(arguments, -1) {
		inherited, _ = strconv.Atoi(match[1])
	}
	return cmp.Or(chosen, inherited, defaultParallelism)
}

// environment is the user's environment plus two checksum settings for S3-compatible servers. Without
// them, many of those servers reject the state after the guests have already changed.
func (r *Runner) environment() []string {
	environ := os.Environ()
	if r.options.Environ != nil {
		environ = r.options.Environ()
	}
	if !r.usesCustomS3() {
		return environ
	}
	for _, name := range model.S3ChecksumVariables {
		if os.Getenv(name) == "" {
			environ = append(environ, name+"=when_required")
		}
	}
	return environ
}

func (r *Runner) usesCustomS3() bool {
	if r.options.Backend.Type != "s3" {
		return false
	}
	if settings := backendSettings(r.options); settings.Has("endpoint") || settings.Has("endpoints") ||
		cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), os.Getenv("AWS_S3_ENDPOINT")) != "" {
		return true
	}
	// An earlier init may have been given the endpoint.
	var initialized struct {
		Backend struct {
			Config struct {
				Endpoint  string
				Endpoints struct{ S3 string }
			}
		}
	}
	content, _ := os.ReadFile(filepath.Join(r.dataDir(), "terraform.tfstate"))
	saved := &initialized.Backend.Config
	return json.Unmarshal(content, &initialized) == nil && cmp.Or(saved.Endpoint, saved.Endpoints.S3) != ""
}

// backendSettings returns the backend block's settings, overridden by the --backend-config values.
func backendSettings(options Options) model.Attributes {
	settings := model.Attributes{}
	maps.Copy(settings, options.Backend.Settings)
	maps.Copy(settings, config.BackendSettings(options.Dir, options.BackendConfig))
	return settings
}

// backendSecrets returns the credentials that reach Terraform without passing through the root's variables.
func backendSecrets(options Options) (secrets []string) {
	for _, settings := range []model.Attributes{options.Backend.Settings, config.BackendSettings(options.Dir, options.BackendConfig)} {
		for name, value := range settings {
			if redact.IsSecretName(name) {
				secrets = append(secrets, value.Text)
			}
		}
	}
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if backendVariable.MatchString(name) && redact.IsSecretName(name) {
			secrets = append(secrets, value)
		}
	}
	return secrets
}

// Parallelism returns the number of operations that an apply runs at once by default.
func (r *Runner) Parallelism() int { return parallelism(r.options.Parallelism, taskApply) }
