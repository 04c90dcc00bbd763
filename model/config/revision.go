package config

import (
	"iter"
	"slices"
)

// At evaluates the root as another revision has it. differing names the files, relative to the root, that the revision
// has otherwise than the disk, and says whether it has them at all. read is called only for those that the root needs.
func (r *Root) At(differing map[string]bool, read func(name string) ([]byte, error)) (*Root, error) {
	files := newFileSet(r.files.dir)
	files.revision = read
	for name, exists := range differing {
		if files.overlay[name] = nil; exists {
			files.overlay[name] = []byte{}
		}
	}
	return load(files, r.env, r.namedVarFiles, nil)
}

// Swap names one variable file in place of another. Out is "" when In is added, and In is "" when Out is left out.
type Swap struct{ Out, In string }

// Swaps evaluates the root with each choice of variable files that is one step from its own. Additions come last.
func (r *Root) Swaps() iter.Seq2[Swap, *Root] {
	return func(yield func(Swap, *Root) bool) {
		choices := slices.DeleteFunc(VarFileChoices(r.Dir()), func(choice string) bool { return slices.Contains(r.varFiles, choice) })
		try := func(swap Swap, varFiles []string) bool {
			other, err := load(r.files.with(nil), r.env, varFiles, r)
			return err != nil || yield(swap, other)
		}
		for i, out := range r.namedVarFiles {
			if !try(Swap{Out: out}, slices.Delete(slices.Clone(r.namedVarFiles), i, i+1)) {
				return
			}
			for _, in := range choices {
				if !try(Swap{Out: out, In: in}, slices.Replace(slices.Clone(r.namedVarFiles), i, i+1, in)) {
					return
				}
			}
		}
		for _, in := range choices {
			if !try(Swap{In: in}, append(slices.Clone(r.namedVarFiles), in)) {
				return
			}
		}
	}
}
