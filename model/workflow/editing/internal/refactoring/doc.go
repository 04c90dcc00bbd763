// Package refactoring writes and deletes moved, import and removed blocks, and keeps references to changed addresses valid.
package refactoring
