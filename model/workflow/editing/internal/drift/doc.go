// Package drift writes values and devices that were changed outside Terraform into a draft.
package drift
