// Package draft holds a root with unsaved changes, and evaluates it again after each change.
package draft
