// Package solve finds the edit that gives a guest a value. It traces the value to its sources,
// tries each candidate edit, and keeps the first one that evaluates to that value.
package solve
