package checkout

import (
	"path/filepath"
	"slices"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/redact"
	"pvefleet/model/review"
)

// between returns the changes to each guest between two versions of the root. before may be nil.
func between(before, after *config.Root) []review.Change {
	if before == nil {
		return review.Declared(nil, after.Guests(), review.Edit{})
	}
	made := review.Edit{Before: before, After: after, Moves: map[string]string{}}
	for _, guest := range before.Guests() {
		if to := after.MovedTo(guest.Address); to != guest.Address {
			made.Moves[guest.Address] = to
		}
		if after.Releases(guest.Address) {
			made.Releases = append(made.Releases, guest.Address)
		}
	}
	for _, guest := range after.Guests() {
		if guest.ImportID != "" {
			made.Imports = append(made.Imports, guest.Address)
		}
	}
	return review.Declared(before.Guests(), after.Guests(), made)
}

// touched returns the addresses of the guests that two versions declare differently, or that only one declares.
func touched(before, after *config.Root) map[string]bool {
	addresses := map[string]bool{}
	for _, change := range review.Declared(before.Guests(), after.Guests(), review.Edit{Before: before, After: after}) {
		addresses[change.Address] = true
	}
	return addresses
}

func declared(root *config.Root) map[string]model.Guest {
	type key struct{}
	return config.Remember(root, key{}, func() map[string]model.Guest {
		guests := map[string]model.Guest{}
		for _, guest := range root.Guests() {
			guests[guest.Address] = guest
		}
		return guests
	})
}

func hidesGuests(root *config.Root) bool {
	return slices.ContainsFunc(root.Findings(), config.HidesGuests)
}

// undone evaluates the root without these changes.
func undone(root *config.Root, changes []edit.FileChange) (*config.Root, error) {
	overlay := map[string][]byte{}
	for _, change := range changes {
		overlay[change.File] = change.Before
		if change.Before == nil && slices.Contains(root.VarFiles(), change.File) {
			// A variable file that is named must exist.
			overlay[change.File] = []byte{}
			if filepath.Ext(change.File) == ".json" {
				overlay[change.File] = []byte("{}")
			}
		}
	}
	for link, target := range linksOf(root) {
		if content, changed := overlay[target]; changed {
			overlay[link] = content
		} else if content := overlay[link]; content != nil {
			// The link itself has changed, and its old text is only a path.
			delete(overlay, link)
		}
	}
	return root.With(overlay)
}

// environmentsOf evaluates the root with each changed variable file that is not in use.
func environmentsOf(root *config.Root, changes []edit.FileChange) map[string]*config.Root {
	environments := map[string]*config.Root{}
	for _, change := range changes {
		if change.After != nil && slices.Contains(filesOf(root), change.File) && root.Source(change.File) == nil {
			environments[change.File] = nil
		}
	}
	if len(environments) == 0 {
		return nil
	}
	for swap, other := range root.Swaps() {
		if known, changed := environments[swap.In]; changed && known == nil {
			environments[swap.In] = other
		}
	}
	return environments
}

// changesOf returns the changes that the files make to each guest, including guests of other variable files.
func changesOf(root *config.Root, environments map[string]*config.Root, files []edit.FileChange) []review.Change {
	describe := func(after *config.Root, files []edit.FileChange) []review.Change {
		redactor := redact.New(after.Secrets()...)
		before, err := undone(after, files)
		switch {
		case err == nil:
			redactor.Add(before.Secrets()...)
		case slices.ContainsFunc(files, func(file edit.FileChange) bool { return file.Before != nil }):
			return nil // The last commit does not evaluate, so the changes are unknown.
		}
		changes := between(before, after)
		review.Mask(changes, nil, redactor)
		return changes
	}
	changes := describe(root, files)
	for _, file := range files {
		if other := environments[file.File]; other != nil {
			changes = append(changes, describe(other, []edit.FileChange{file})...)
		}
	}
	return changes
}
