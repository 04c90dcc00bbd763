package tfrunner

import (
	"os"
	"slices"
	"strings"

	"pvefleet/model/shell"
)

// varFilesSince has the first release in which each command may need the variable files. Earlier releases reject or ignore them.
var varFilesSince = map[string]map[task]string{
	// An apply needs ephemeral variables again. The others read const variables, in the sources of modules.
	nameTerraform: {taskApply: "1.10", taskInit: "1.15", taskShow: "1.15", taskPull: "1.15", taskPush: "1.15"},
	// Every command reads the variables in the backend and in the encryption block.
	nameTofu: {
		taskApply: "1.11", taskInit: "1.8", taskShow: "1.8", taskPull: "1.8", taskPush: "1.8",
		taskUnlock: "1.8", taskWorkspaces: "1.8", taskSelect: "1.8",
	},
}

// varFileCommands lists the commands other than plan that get the variable files with this CLI.
func (r release) varFileCommands() (commands []task) {
	for command, since := range varFilesSince[r.name] {
		if r.satisfies([]string{">= " + since}) {
			commands = append(commands, command)
		}
	}
	return commands
}

func (j job) varFilesFor(command task) []string {
	if slices.Contains(j.TakeVarFiles, command) {
		return j.VarFiles
	}
	return nil
}

// extraArguments returns the arguments that terraform-exec has no option for, or that may contain a secret.
func (j job) extraArguments(command task) (arguments []string) {
	if command == taskApply {
		return nil
	}
	for _, file := range j.varFilesFor(command) {
		arguments = append(arguments, "-var-file="+file)
	}
	// terraform-exec leaves this out, and an error in a frame cannot be parsed.
	if command == taskPush {
		arguments = append(arguments, "-no-color")
	}
	if command == taskInit {
		for _, value := range j.BackendConfig {
			arguments = append(arguments, "-backend-config="+value)
		}
	}
	return arguments
}

// addArguments appends arguments to the command's TF_CLI_ARGS variable, which keeps them out of the process
// list. Restore it afterwards, or a provisioner that runs Terraform would inherit them.
func addArguments(command task, arguments []string) (restore func()) {
	if len(arguments) == 0 {
		return func() {}
	}
	name := "TF_CLI_ARGS_" + strings.NewReplacer(" ", "_", "-", "_").Replace(string(command))
	own := os.Getenv(name)
	words := []string{own}
	for _, argument := range arguments {
		words = append(words, shell.Quote(argument))
	}
	// Setenv fails only on a NUL byte, which a program argument cannot contain.
	_ = os.Setenv(name, strings.Join(words, " "))
	return func() { _ = os.Setenv(name, own) }
}
