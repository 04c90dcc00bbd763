package provider

import (
	"strconv"
	"strings"
)

// PowerSetting returns the attribute that controls a guest's power state, and its value for running or stopped.
func (t *Type) PowerSetting(values Values, running bool) (path, text string) {
	switch path = t.Paths.Started.In(values); {
	case !strings.HasSuffix(path, "_state"):
		return path, strconv.FormatBool(running)
	case running:
		return path, "running"
	}
	return path, "stopped"
}

// EnforcesPower reports whether an apply starts or stops a guest to match the files.
func (t *Type) EnforcesPower(declared, recorded Values) bool {
	path := t.Paths.Started.In(declared)
	// With "started", the provider starts a new guest but does not manage its power afterwards.
	// Releases without a power setting have none in the state.
	return path != "" && !t.OffByDefault && !declared.Unknown(path) && declared.Text(path) != "started" &&
		(declared.Text(path) != "" || t.Paths.Started.Text(recorded) != "")
}
