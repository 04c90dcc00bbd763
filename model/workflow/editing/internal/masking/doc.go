// Package masking makes diffs that show no secret.
package masking
