// Package draining moves a node's guests to other nodes in a draft, and back again.
package draining
