// Package editing turns a user's request into a proposal: a change to the files that has been
// checked by evaluating it, with its diff and what an apply would do. Only Editor.Save writes.
//
// This package holds the requests, the proposal, saving and undo. The work is done under internal:
//
//   - draft holds the unsaved files and evaluates them.
//   - solve finds the edit that gives a guest a value. It uses lookup, writing, input, fieldtree and iptext.
//   - refactoring writes and deletes moved, import and removed blocks.
//   - adding, removing, renaming, adopting, drift and draining each make one kind of edit.
//   - forms describes a guest as a form, masking makes the diff, and wording names things in messages.
//
// Released types such as Assignment and FormField must be declared here, so they are converted to and from the internal ones.
package editing
