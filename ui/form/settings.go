package form

import (
	"strings"

	"pvefleet/model/workflow/editing"
)

// A setting is a row that controls the edit, such as how many guests to add. It is not a field in a file.
const (
	settingPrefix = ":"

	nameSetting   = settingPrefix + "name"
	countSetting  = settingPrefix + "count"
	spreadSetting = settingPrefix + "spread"
	intoSetting   = settingPrefix + "into"
	keepSetting   = settingPrefix + "keep"
)

func isSetting(path string) bool { return strings.HasPrefix(path, settingPrefix) }

func setting(path, label, text, help string) editing.FormField {
	return editing.FormField{Path: path, Label: label, Text: text, Help: help, Written: true, Required: true}
}

// flag is a setting that starts as false.
func flag(path, label, help string) editing.FormField {
	field := setting(path, label, "false", help)
	field.Kind = editing.BoolField
	return field
}

// setting returns what was typed into a setting, or fallback.
func (d draft) setting(path, fallback string) string {
	if typed, ok := d.find(path); ok {
		return strings.TrimSpace(typed.Text)
	}
	return fallback
}

func (d draft) flag(path string) (bool, error) {
	on, err := editing.ParseBool(d.setting(path, "false"))
	if err != nil {
		return false, &editing.FieldError{Field: path, Err: err}
	}
	return on, nil
}
