// Package wording names guests and places in messages, the same way for every edit.
package wording
