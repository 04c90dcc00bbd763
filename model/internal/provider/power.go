package provider

import (
	"strconv"
	"strings"
)

// PowerSetting returns the attribute that says whether a guest runs, and the value that makes it run or not.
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
	// "started" starts a new guest, and then leaves it alone. A release with no power setting records none.
	return path != "" && !t.OffByDefault && !declared.Unknown(path) && declared.Text(path) != "started" &&
		(declared.Text(path) != "" || t.Paths.Started.Text(recorded) != "")
}
