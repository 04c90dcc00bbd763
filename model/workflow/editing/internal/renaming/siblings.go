package renaming

import (
	"cmp"
	"path"

	"pvefleet/model/edit"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing/internal/draft"
	"pvefleet/model/workflow/editing/internal/lookup"
)

// renameSiblings returns the splices that give the guest's siblings its new name, and the new stem of each that is a file.
func (r renamer) renameSiblings() (splices []edit.Splice, files map[string]string, err error) {
	files = map[string]string{}
	renamed := func(text string) string { return map[string]string{r.guest.Name: r.name, r.oldKey: r.newKey}[text] }
	for _, found := range lookup.SiblingsOf(r.Draft, r.guest, r.entry) {
		written, err := r.Node(cmp.Or(found.Name, found.Record))
		if err != nil {
			return nil, nil, err
		}
		switch {
		case found.Name != nil:
			named, err := written.Replace(edit.String(renamed(written.Value().Text)))
			if splices = append(splices, named...); err != nil {
				return nil, nil, err
			}
		case written.Owner == nil:
			files[found.Record.File] = renamed(lookup.FileStem(found.Record.File))
		default:
			splices = append(splices, written.Owner.Rename(renamed(found.Record.Key))...)
		}
	}
	return splices, files, nil
}

// withFilesRenamed applies the splices, and renames some data files.
func withFilesRenamed(d *draft.Draft, splices []edit.Splice, stems map[string]string) (*draft.Draft, error) {
	var gone []string
	for file, stem := range stems {
		if stem == lookup.FileStem(file) {
			continue
		}
		folder, _ := path.Split(file)
		renamed, err := d.NewFileName(folder, stem, path.Ext(file))
		if err != nil {
			return nil, err
		}
		own := lists.Keep(splices, func(s edit.Splice) bool { return s.File == file })
		content, err := edit.Apply(d.Root.Source(file), own)
		if err != nil {
			return nil, err
		}
		gone, splices = append(gone, file), append(splices, edit.Splice{File: renamed, Text: string(content)})
	}
	next, err := d.With(splices)
	for i := 0; err == nil && i < len(gone); i++ {
		next, err = next.WithFiles(map[string][]byte{gone[i]: nil})
	}
	return next, err
}
