// Package editing turns what a user asks of the fleet into proposals: changes to
// the files that are proved by evaluating them, and that say what they would do.
package editing
