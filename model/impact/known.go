package impact

// Knows reports whether the table lists this attribute of a resource type, or a block that holds it.
func Knows(resourceType, path string) bool {
	return tableFor(resourceType).effect(Pattern(path)) != NotKnown
}
