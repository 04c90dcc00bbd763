package model

import "strings"

// Command is something that pvefleet does, written as its arguments. The console has a key or an action for each.
type Command string

// The commands that a fix can point to. NAME and SNAPSHOT stand for their arguments.
const (
	CommandStart          Command = "start NAME"
	CommandStop           Command = "stop NAME"
	CommandWait           Command = "wait NAME"
	CommandConsole        Command = "console NAME"
	CommandWebLink        Command = "console --web NAME"
	CommandDiagnose       Command = "doctor NAME"
	CommandRestore        Command = "restore NAME"
	CommandBackups        Command = "backups NAME"
	CommandAdopt          Command = "adopt NAME"
	CommandDeleteSnapshot Command = "snapshot delete NAME SNAPSHOT"
	CommandDoctor         Command = "doctor"
	CommandRoll           Command = "apply --rolling"
	CommandAttach         Command = "attach"
	CommandHistory        Command = "history"
)

// Advice is a fix that points to a command, such as "To start it, " + how + ".". The console words the how as keys.
type Advice struct {
	Before  string
	Command Command
	// Guest is the name or VMID that the command takes.
	Guest, Snapshot string
	After           string
}

// WhyNotUp is the advice to look for the reason why a guest is not up.
func WhyNotUp(guest string) Advice {
	return Advice{Before: "To find out why, ", Command: CommandDiagnose, Guest: guest, After: "."}
}

// Advising returns the finding with the advice, and with a Fix that words it for the command line.
func (f Finding) Advising(advice Advice) Finding {
	arguments := strings.NewReplacer("NAME", advice.Guest, "SNAPSHOT", advice.Snapshot).Replace(string(advice.Command))
	f.Advice, f.Fix = advice, advice.Before+"run `pvefleet "+arguments+"`"+advice.After
	return f
}
