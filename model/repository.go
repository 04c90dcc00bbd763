package model

// Repository is what git does with the files of a working tree. Paths are relative to the root.
type Repository struct {
	Tracked []string
	// Unignored are not tracked yet, and would be by "git add".
	Unignored []string
}
