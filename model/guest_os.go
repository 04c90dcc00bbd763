package model

import "strings"

// RunsWindows reports whether a VM is marked as Windows: its type is win11, w2k8, wxp or the like.
func (c GuestConfig) RunsWindows() bool { return strings.HasPrefix(c["ostype"], "w") }
