package starter

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"text/template"

	"pvefleet/model/lists"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

//go:embed root settings ansible
var embedded embed.FS

const secretsFile = "secrets.auto.tfvars"

// file is one file of a new root. Its name is relative to the root, with slashes.
type file struct {
	name    string
	content []byte
}

// render returns the files of a root. .gitignore comes first, so that the token file is never unignored.
func render(options Options) ([]file, error) {
	ignored, err := embedded.ReadFile("settings/gitignore")
	if err != nil {
		return nil, err
	}
	terraform, err := copyOf("root", "")
	if err != nil {
		return nil, err
	}
	files := append([]file{{".gitignore", ignored}}, terraform...)
	if options.Starter == Kubernetes {
		playbooks, err := copyOf("ansible", "ansible/")
		if err != nil {
			return nil, err
		}
		files = append(files, playbooks...)
	}

	names := []string{"terraform.tfvars"}
	if options.S3 != nil {
		names = append(names, "backend.tf")
	}
	if options.Token != "" {
		names = append(names, secretsFile)
	}
	templates, err := template.New("").Funcs(template.FuncMap{"hcl": quote, "list": quoteList}).ParseFS(embedded, "settings/*.tmpl")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		var text bytes.Buffer
		if err := templates.ExecuteTemplate(&text, name+".tmpl", options); err != nil {
			return nil, fmt.Errorf("render %s: %w", name, err)
		}
		files = append(files, file{name, hclwrite.Format(text.Bytes())})
	}
	return files, nil
}

// copyOf returns the files of an embedded folder, each under prefix.
func copyOf(folder, prefix string) (files []file, err error) {
	err = fs.WalkDir(embedded, folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := embedded.ReadFile(name)
		files = append(files, file{prefix + strings.TrimPrefix(name, folder+"/"), content})
		return err
	})
	return files, err
}

func quote(text string) string {
	return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
}

func quoteList(texts []string) string {
	return "[" + strings.Join(lists.Map(texts, quote), ", ") + "]"
}
