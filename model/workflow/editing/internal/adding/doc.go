// Package adding adds guests to a draft, each with its own name, VMID, addresses and devices.
package adding
