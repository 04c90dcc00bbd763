package model

// Repository is the git status of a working tree's files. Paths are relative to the root.
type Repository struct {
	Tracked []string
	// Unignored are not tracked yet, and would be by "git add".
	Unignored []string
}
