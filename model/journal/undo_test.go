package journal

import (
	"errors"
	"strconv"
	"testing"

	"pvefleet/model/edit"
)

func TestRevertKeepsLaterChangesToOtherLines(t *testing.T) {
	const before, after = "a\nb = 1\nc\nd\ngone\ne", "a\nb = 22\nc\nnew\nd\ne"
	reversal := ReversalOf(edit.FileChange{File: "f", Before: []byte(before), After: []byte(after)})
	for current, want := range map[string]string{
		after:                               before,
		before:                              before,
		"top\nA\nb = 22\nc\nnew\nd\ne\nend": "top\nA\nb = 1\nc\nd\ngone\ne\nend",
		"a\nb = 23\nc\nnew\nd\ne":           "",
		"a\nb = 22\nc\nnewer\nd\ne":         "",
	} {
		got, err := reversal.Revert([]byte(current))
		if string(got) != want || errors.Is(err, ErrOvertaken) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", current, got, err, want)
		}
	}
	if _, err := reversal.Revert(nil); !errors.Is(err, ErrOvertaken) {
		t.Errorf("a deleted file gives %v", err)
	}
}

func TestRevertDeletesANewFileUnlessItHasGrown(t *testing.T) {
	reversal := ReversalOf(edit.FileChange{File: "f", After: []byte("a\n")})
	if got, err := reversal.Revert([]byte("a\n")); got != nil || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if got, err := reversal.Revert([]byte("a\ntheirs\n")); string(got) != "theirs\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestTheOldestEditsArePruned(t *testing.T) {
	folder := Folder(t.TempDir())
	edits := make([]Edit, maxEdits+5)
	for i := range edits {
		edits[i].Summary = strconv.Itoa(i)
	}
	if err := folder.WriteEdits(edits); err != nil {
		t.Fatal(err)
	}
	if kept, err := folder.Edits(); err != nil || len(kept) != maxEdits || kept[0].Summary != "5" {
		t.Errorf("kept %d: %v", len(kept), err)
	}
}
