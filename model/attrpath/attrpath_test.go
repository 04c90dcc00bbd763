package attrpath

import "testing"

func TestWithinGoesByWholeSteps(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"disk.0.size", "disk"}: true, {"disk", "disk"}: true, {"disks.0", "disk"}: false, {"disk", "disk.0"}: false,
		{"disk.10", "disk.1"}: false,
	} {
		if got := Within(pair[0], pair[1]); got != want {
			t.Errorf("Within(%q, %q) = %v", pair[0], pair[1], got)
		}
	}
	if !Overlaps("disk", "disk.0") || Overlaps("disk.1", "disk.0") {
		t.Error("a path overlaps the paths above and below it, and no sibling")
	}
}

func TestPartsOfAPath(t *testing.T) {
	for path, want := range map[string][4]string{
		"disk.0.size": {"disk.size", "disk.0", "size", "size"},
		"tags.12":     {"tags", "tags", "12", "tags"},
		"ipconfig0":   {"ipconfig0", "", "ipconfig0", "ipconfig0"},
		"":            {},
	} {
		if got := [4]string{Pattern(path), Parent(path), Last(path), Name(path)}; got != want {
			t.Errorf("%q: pattern, parent, last step and name are %q, want %q", path, got, want)
		}
	}
}

func TestWhatIgnoreChangesCovers(t *testing.T) {
	ignored := Ignored{"tags", "disk.0.size", "network.mac"}
	for path, want := range map[string][2]bool{
		"tags.3": {true, true}, "disk.0.size": {true, true}, "network.1.mac": {true, true},
		"disk": {false, true}, "disk.1.size": {}, "tagset": {},
	} {
		if got := [2]bool{ignored.Covers(path), ignored.Touches(path)}; got != want {
			t.Errorf("%s: covered and touched are %v", path, got)
		}
		if !(Ignored{"all"}).Covers(path) || (Ignored{}).Touches(path) {
			t.Errorf("%s: all must cover it, and an empty list must not", path)
		}
	}
}
