package config

import (
	"errors"
	"slices"
	"testing"

	"pvefleet/model"
)

func severityOf(root *Root, code string) model.Severity {
	for _, finding := range root.Findings() {
		if finding.Code == code {
			return finding.Severity
		}
	}
	return ""
}

func TestAnUnsetVariableBlocksUnlessItOnlyGivesAccess(t *testing.T) {
	const login = "provider \"proxmox\" {\n api_token = var.x\n}\n"
	const call = "module \"m\" {\n source = \"./m\"\n x = var.x\n}\n"
	for name, c := range map[string]struct {
		main, module string
		want         model.Severity
	}{
		"provider":         {main: login, want: model.Warning},
		"another provider": {main: `provider "cloudflare" { api_token = var.x }`, want: model.Warning},
		"nested block":     {main: "provider \"proxmox\" {\n ssh { password = var.x }\n}", want: model.Warning},
		"through locals": {
			main: "locals {\n a = \"u=${var.x}\"\n b = local.a\n}\nprovider \"proxmox\" { api_token = local.b }", want: model.Warning,
		},
		"through a secret store": {
			main: "data \"vault\" \"s\" { path = var.x }\nprovider \"proxmox\" { api_token = data.vault.s.token }", want: model.Warning,
		},
		"backend":              {main: "terraform {\n backend \"s3\" { bucket = var.x }\n}", want: model.Warning},
		"provisioner":          {main: vm("a", "provisioner \"file\" {\n connection { password = var.x }\n}"), want: model.Warning},
		"a module's provider":  {main: call, module: login, want: model.Warning},
		"a module's guest too": {main: call, module: login + vm("a", "name = var.x"), want: model.Blocker},
		"a guest too":          {main: login + "locals { a = { b = var.x } }\n" + vm("a", "name = local.a.b"), want: model.Blocker},
		"a count too":          {main: login + vm("a", `count = var.x == "" ? 0 : 1`), want: model.Blocker},
		"nothing":              {want: model.Blocker},
	} {
		const declared = "variable \"x\" {}\n"
		root := tree{"main.tf": declared + c.main, "m/main.tf": declared + c.module}.load(t)
		equal(t, name, severityOf(root, CodeMissingVariable), c.want)
	}
	inJSON := tree{"main.tf.json": `{"variable": {"x": {}}, "provider": {"proxmox": {"api_token": "${var.x}"}}}`}
	equal(t, "JSON", severityOf(inJSON.load(t), CodeMissingVariable), model.Warning)
}

func TestEncryptionAndBackendVariablesCallForTofu(t *testing.T) {
	const phrase = "correct horse battery"
	block := tree{"main.tf": `variable "words" { default = "` + phrase + `" }
terraform {
  encryption {
    key_provider "pbkdf2" "k" { passphrase = var.words }
  }
}`}
	inJSON := tree{"main.tf.json": `{"terraform": {"encryption": {"key_provider": {"pbkdf2": {"k": {"passphrase": "` + phrase + `"}}}}}}`}
	for name, root := range map[string]*Root{
		"block": block.load(t), "JSON": inJSON.load(t),
		"environment": tree{"main.tf": ""}.load(t, "TF_ENCRYPTION=key_provider \"pbkdf2\" \"k\" {\n passphrase = \""+phrase+"\"\n}"),
	} {
		equal(t, name, []bool{root.WantsTofu(), root.Encrypted(), slices.Contains(root.Secrets(), phrase)}, []bool{true, true, true})
	}
	for path, want := range map[string]bool{`"a"`: false, `"${local.a}"`: true} {
		root := tree{"main.tf": "locals { a = 1 }\nterraform {\n backend \"local\" { path = " + path + " }\n}"}.load(t)
		equal(t, path, []bool{root.WantsTofu(), root.Encrypted()}, []bool{want, false})
	}
}

func TestABackendThatMayRunRemotelyIsNoted(t *testing.T) {
	for block, want := range map[string]model.Severity{`cloud {}`: model.Note, `backend "remote" {}`: model.Note, `backend "s3" {}`: ""} {
		files := tree{"main.tf": "terraform {\n" + block + "\n}"}
		equal(t, block, severityOf(files.load(t), CodeRemoteExecution), want)
		equal(t, block+" forced local", severityOf(files.load(t, "TF_FORCE_LOCAL_BACKEND=1"), CodeRemoteExecution), "")
	}
}

func TestBackendSettingsAreReadAsHCL(t *testing.T) {
	dir := tree{
		"a.hcl": "\ufeffsecret_key = \"a\\\"b\" # kept elsewhere\r\n/*\r\nendpoint = \"old\"\r\n*/\r\n" +
			"assume_role = {\r\n external_id = \"c\"\r\n}\r\nkey = \"first\"\r\n",
		"b.json":     `{"password": "d"}`,
		"c.hcl":      "token = <<-EOT\n  e\n  EOT\n",
		"broken.hcl": "bucket = ",
	}.write(t)
	got := BackendSettings(dir, []string{"a.hcl", "b.json", "c.hcl", "broken.hcl", "gone.hcl", "key=x=y"})
	equal(t, "settings", got, model.Attributes{
		"secret_key": {Text: `a"b`, Sensitive: true}, "password": {Text: "d", Sensitive: true}, "token": {Text: "e\n", Sensitive: true},
		"assume_role.external_id": {Text: "c"}, "key": {Text: "x=y"},
	})
}

func TestRequiredVersionsIncludeThoseOfModules(t *testing.T) {
	root := tree{
		"main.tf":   "terraform { required_version = \">= 1.5\" }\nmodule \"m\" { source = \"./m\" }",
		"m/main.tf": `terraform { required_version = "< 1.12" }`,
	}.load(t)
	same(t, "constraints", root.Requirements().CLI, "< 1.12", ">= 1.5")
}

func TestTerragruntIsNamed(t *testing.T) {
	for _, file := range []string{"terragrunt.hcl", "live/prod/web/terragrunt.hcl", "terragrunt.stack.hcl", "README.md"} {
		_, err := Load(Options{Dir: tree{file: ""}.write(t)})
		equal(t, file, []bool{errors.Is(err, ErrNoRoot), errors.Is(err, ErrTerragrunt)}, []bool{true, file != "README.md"})
	}
	equal(t, "a unit with files of its own", severityOf(tree{"terragrunt.hcl": "", "main.tf": ""}.load(t), CodeTerragrunt), model.Warning)
}
