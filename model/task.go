package model

import (
	"cmp"
	"strings"
	"time"
)

// Task is one job of the cluster, such as a clone, a start or a backup.
type Task struct {
	// UPID identifies the task across the cluster.
	UPID string
	Node string
	// Type is Proxmox's name for the job: qmclone, vzstart, vzdump.
	Type string
	// Target is what the task works on, and VMID is set when that is a guest.
	// A clone's target is its source.
	Target string
	VMID   int
	User   string
	// Token is the name of the user's API token, where Proxmox lists it apart from User.
	Token string
	// Ended is zero while the task runs.
	Started, Ended time.Time
	// Status is "OK", "WARNINGS: N" or the error, and empty while the task runs.
	Status string
}

// Login returns who began the task: user@realm, or user@realm!token.
func (t Task) Login() string {
	if t.Token == "" || strings.Contains(t.User, "!") {
		return t.User
	}
	return t.User + "!" + t.Token
}

// Running reports whether the task has not ended.
func (t Task) Running() bool { return t.Ended.IsZero() }

// Failed reports whether the task ended in an error.
func (t Task) Failed() bool {
	return !t.Running() && t.Status != "OK" && !strings.HasPrefix(t.Status, "WARNINGS")
}

var taskActions = map[string]string{
	"qmclone": "clone", "vzclone": "clone", "qmcreate": "create", "vzcreate": "create",
	"qmstart": "start", "vzstart": "start", "qmstop": "stop", "vzstop": "stop",
	"qmshutdown": "shut down", "vzshutdown": "shut down", "qmreboot": "reboot", "vzreboot": "reboot",
	"qmdestroy": "destroy", "vzdestroy": "destroy", "qmigrate": "migrate", "vzmigrate": "migrate",
	"qmtemplate": "make template", "vztemplate": "make template", "qmrestore": "restore", "vzrestore": "restore",
	"qmsnapshot": "snapshot", "vzsnapshot": "snapshot", "qmrollback": "roll back", "vzrollback": "roll back",
	"qmdelsnapshot": "delete snapshot", "vzdelsnapshot": "delete snapshot", "hastart": "HA start", "hastop": "HA stop",
	"qmconfig": "configure", "qmreset": "reset", "qmmove": "move disk", "move_volume": "move disk",
	"resize": "resize disk", "vzdump": "back up", "vncproxy": "console", "imgcopy": "upload", "imgdel": "delete file",
}

// Action returns what the task does in plain words, or else its type.
func (t Task) Action() string { return cmp.Or(taskActions[t.Type], t.Type) }
