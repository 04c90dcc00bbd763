// Package renaming renames a guest in a draft.
package renaming
