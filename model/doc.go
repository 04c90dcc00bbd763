// Package model holds the types that every other package shares: a guest as it
// is declared, recorded and live, and the join of those three views.
package model
