// Package input parses the text that a user types into a value for a field.
package input
