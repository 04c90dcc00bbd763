// Package forms describes a guest or the root's variables as the lines of a form.
package forms
