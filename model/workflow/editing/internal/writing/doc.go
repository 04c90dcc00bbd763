// Package writing turns a value and the place where it belongs into splices.
package writing
