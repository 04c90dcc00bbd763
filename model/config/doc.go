// Package config evaluates a Terraform root as Terraform would, from its files
// alone: which guests it declares, where each value is written, and how its
// provider reaches the cluster. A value that needs a plan is unknown, with a reason.
package config
