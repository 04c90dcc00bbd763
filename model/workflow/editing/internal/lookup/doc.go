// Package lookup finds the parts of the files that belong to a guest: the fields behind its attributes
// and its name, and the records outside its entry.
package lookup
