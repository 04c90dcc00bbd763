package review

// RemedyKind names a way out of a change that the user does not want.
type RemedyKind string

// The remedies.
const (
	// RemedyMove turns a destroy-and-create pair into a moved block.
	RemedyMove RemedyKind = "move"
	// RemedyAccept writes what the cluster has into the files.
	RemedyAccept RemedyKind = "accept"
	// RemedyRevert writes the recorded value back into the files.
	RemedyRevert RemedyKind = "revert"
	// RemedyIgnore adds the forcing attributes to ignore_changes.
	RemedyIgnore RemedyKind = "ignore"
	// RemedySkip plans again without this guest.
	RemedySkip RemedyKind = "skip"
)

// Remedy is one way out, with what it takes to make the edit.
type Remedy struct {
	Kind RemedyKind
	// Title says what it does: "keep the guest: ignore changes to vendor_data_file_id".
	Title string
	// Address is the resource that is edited.
	Address string
	// From is the old address of a move.
	From string
	// Paths are the attributes to ignore.
	Paths []string
	// Restores are the values to write.
	Restores []Restore
}

// Restore is an attribute with the value that the cluster has for it.
type Restore struct {
	Address, Path string
	// Values has one element, unless the attribute IsList. It has none for an attribute that is unset.
	Values []string
	IsList bool
}
