// Package adopting writes the entries and import blocks for guests that already exist on the cluster.
package adopting
