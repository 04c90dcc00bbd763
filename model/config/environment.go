package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pvefleet/model"

	"github.com/mattn/go-shellwords"
)

// environment is the process environment that Terraform would get.
type environment map[string]string

func parseEnvironment(environ []string) environment {
	env := environment{}
	for _, entry := range environ {
		if name, text, ok := strings.Cut(entry, "="); ok {
			env[name] = text
		}
	}
	return env
}

// setsVariables reports whether an environment variable can set a variable of the root.
func setsVariables(name string) bool {
	return strings.HasPrefix(name, "TF_VAR_") || strings.HasPrefix(name, "TF_CLI_ARGS")
}

// first returns the first of the variables that is set.
func (env environment) first(names ...string) string {
	for _, name := range names {
		if text := env[name]; text != "" {
			return text
		}
	}
	return ""
}

func (env environment) dataDir(files *fileSet) string {
	return files.absolute(model.DataDir(func(name string) string { return env[name] }))
}

func (env environment) workspace(files *fileSet) string {
	// Terraform writes the file only once another workspace has been selected.
	selected, _ := os.ReadFile(filepath.Join(env.dataDir(files), "environment"))
	return cmp.Or(env["TF_WORKSPACE"], strings.TrimSpace(string(selected)), "default")
}

// variableFlag is one -var or -var-file, and the environment variable that it came from.
type variableFlag struct {
	source, text string
	isFile       bool
}

// variableFlags returns the flags that the environment adds to a plan, in the order that Terraform sees them.
func (env environment) variableFlags() (flags []variableFlag, err error) {
	for _, source := range []string{"TF_CLI_ARGS_plan", "TF_CLI_ARGS"} {
		words, err := shellwords.Parse(env[source])
		if err != nil {
			return nil, fmt.Errorf("%s cannot be split into arguments (%w): correct its quotes", source, err)
		}
		for i := 0; i < len(words); i++ {
			name, text, joined := strings.Cut(words[i], "=")
			if !slices.Contains([]string{"-var", "--var", "-var-file", "--var-file"}, name) {
				continue
			}
			if !joined && i+1 < len(words) {
				i++
				text = words[i]
			}
			flags = append(flags, variableFlag{source: source, text: text, isFile: strings.HasSuffix(name, "-file")})
		}
	}
	return flags, nil
}
