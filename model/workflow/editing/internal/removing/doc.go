// Package removing deletes guests from a draft.
package removing
