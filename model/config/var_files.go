package config

import (
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"pvefleet/model/paths"
)

// VarFileChoices finds the files that set variables of the root in dir and need -var-file. It looks below the root and in
// the folders next to it.
func VarFileChoices(dir string) []string {
	return newEvaluator(newFileSet(dir), nil).varFileChoices(".")
}

func (e *evaluator) varFileChoices(root string) []string {
	config, err := e.loadModule(root, false)
	if err != nil {
		return nil
	}
	dir := filepath.Join(e.files.dir, root)
	var choices []string
	visit := func(relative string, names []string) bool {
		if relative != "." && len(configurationFiles(names)) > 0 {
			return false
		}
		for _, name := range names {
			automatic := relative == "." && slices.Contains(automaticVarFiles(names), name)
			path, isVarFile := filepath.Join(relative, name), paths.IsVarFile(name)
			if !automatic && isVarFile && e.setsVariableOf(config, filepath.Join(root, path)) {
				choices = append(choices, path)
			}
		}
		return true
	}
	walk(dir, ".", maxVarFileDepth, visit)
	for _, beside := range []string{"env", "envs", "environments", "vars", "tfvars"} {
		if beside != filepath.Base(dir) {
			walk(dir, filepath.Join("..", beside), 1, visit)
		}
	}
	slices.Sort(choices)
	return slices.DeleteFunc(choices, func(name string) bool { return isNeighbours(dir, name) })
}

// isNeighbours reports whether a file beside the root in dir, such as ../vars/dns.tfvars, is named after another root and not this one.
func isNeighbours(dir, name string) bool {
	words := strings.NewReplacer("/", " ", ".", " ", "-", " ", "_", " ")
	namedAfter := func(root string) bool { return strings.Contains(words.Replace(name), " "+words.Replace(root)+" ") }
	if filepath.IsLocal(name) || namedAfter(filepath.Base(dir)) {
		return false
	}
	found := false
	walk(filepath.Dir(dir), ".", 1, func(relative string, names []string) bool {
		found = found || relative != "." && namedAfter(relative) && len(configurationFiles(names)) > 0
		return true
	})
	return found
}

// setsVariableOf distinguishes a variable file from a backend config file, which often has the same extension.
func (e *evaluator) setsVariableOf(config *module, name string) bool {
	top, err := e.parseByName(name, false, jsonData)
	return err != nil || slices.ContainsFunc(top.Children, func(n *Node) bool { return config.named["var."+n.Key] != nil })
}

// LacksVarFile reports whether variables have no value, and one of these files would give them one.
func (r *Root) LacksVarFile(choices []string) bool {
	e := newEvaluator(newFileSet(r.Dir()), nil)
	for _, name := range choices {
		top, err := e.parseByName(name, false, jsonData)
		if err == nil && slices.ContainsFunc(r.variables, func(v Variable) bool { return v.Node == nil && top.Child(v.Name) != nil }) {
			return true
		}
	}
	return false
}

func (r *Root) unusedVarFiles() []string {
	return slices.DeleteFunc(VarFileChoices(r.Dir()), func(choice string) bool { return slices.Contains(r.varFiles, choice) })
}

// Alternatives evaluates the root with each variable file that could replace its last -var-file.
func (r *Root) Alternatives() iter.Seq2[string, *Root] {
	return func(yield func(string, *Root) bool) {
		last := len(r.namedVarFiles) - 1
		if last < 0 {
			return
		}
		for _, choice := range r.unusedVarFiles() {
			other, err := load(r.files.with(nil), r.env, append(slices.Clone(r.namedVarFiles[:last]), choice), r)
			if err == nil && !yield(choice, other) {
				return
			}
		}
	}
}

// Swap replaces the variable file Out with In. Out is "" for an addition, and In is "" for a removal.
type Swap struct{ Out, In string }

// Swaps evaluates the root with one variable file removed, replaced or added, in every possible way. Additions come last.
func (r *Root) Swaps() iter.Seq2[Swap, *Root] {
	return func(yield func(Swap, *Root) bool) {
		choices := r.unusedVarFiles()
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
