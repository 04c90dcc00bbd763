// Package fieldtree walks the nested fields of a guest's entry or of a variable, and reads their values.
package fieldtree
