package report

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sentences names the fields and methods that contain or return pvefleet's own messages.
var sentences = strings.Fields(`Message Fix Gist Unnamed Causes ShortCauses Loses Outline Skipped Reasons Summary Title Label Delta
	Error Why Trail Stage Effect Verb Headline DifferenceText ShownUnset ShownUnknown ShownSensitive`)

// methodsOnly are sentences when they are called. Fields of these names are data.
var methodsOnly = strings.Fields(`Error Why Trail Stage Effect`)

// readers are the functions that look into a text.
var readers = strings.Fields(`Contains ContainsAny HasPrefix HasSuffix Cut CutPrefix CutSuffix TrimPrefix TrimSuffix Index LastIndex
	Replace ReplaceAll Split SplitN Fields EqualFold MatchString FindString FindStringSubmatch ReplaceAllString Sscanf`)

// foreignText lists what looks like a sentence of pvefleet's, and is another program's or the user's.
var foreignText = map[string]string{
	"model/config syntaxErr.Error":                     "the JSON parser",
	"model/config err.Error":                           "the YAML parser",
	"model/review problem.Message":                     "the user's error_message",
	"model/workflow/applying d.Summary":                "Terraform",
	"model/workflow/editing/internal/forms line.Label": "the user's name for a field",
	"model/workflow/editing/internal/forms f.Label":    "the user's name for a field",
	"ui/form r.Label":                                  "the user's name for a field",
	"proxmox refusal.Error":                            "Proxmox",
	"tfrunner d.Summary":                               "Terraform",
	"tfrunner diagnostic.Summary":                      "Terraform",
}

// TestNoCodeReadsASentence goes by names, and follows a text through the variables of one function.
func TestNoCodeReadsASentence(t *testing.T) {
	files := 0
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(path), "../../")
		if err != nil || entry.IsDir() || filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		if strings.HasPrefix(name, "ui/report/") || strings.HasPrefix(name, "proxmox/sim/") {
			return nil
		}
		files++
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		for _, text := range sentencesReadIn(file) {
			if _, foreign := foreignText[filepath.Dir(name)+" "+text]; !foreign {
				t.Errorf("%s reads the words of %s: pass the fact as data", name, text)
			}
		}
		return err
	})
	if err != nil || files < 100 {
		t.Fatalf("%d files were read: %v", files, err)
	}
}

func TestReadingASentenceIsRecognised(t *testing.T) {
	for code, reads := range map[string]bool{
		`_ = strings.HasPrefix(f.Message, "web: ")`:            true,
		`text := err.Error(); _ = pattern.MatchString(text)`:   true,
		`for _, c := range x.Causes { strings.Cut(c, " ← ") }`: true,
		`_ = d.Label == "node"`:                                true,
		`_ = d.Before != impact.ShownUnset`:                    true,
		`switch report.Verb(c) { case "~ MIGRATE": }`:          true,
		`_ = f.Fix == ""`:                                      false,
		`_ = a.Message == b.Message`:                           false,
		`_ = strings.Split(f.Message, "\n")`:                   false,
		`_ = strings.HasPrefix(f.Code, "duplicate-")`:          false,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p\nfunc f() {"+code+"}", parser.SkipObjectResolution)
		if err != nil || len(sentencesReadIn(file)) > 0 != reads {
			t.Errorf("%s: want %v (%v)", code, reads, err)
		}
	}
}

func sentencesReadIn(file *ast.File) (read []string) {
	for _, declaration := range file.Decls {
		held := heldSentences{}
		ast.Inspect(declaration, func(node ast.Node) bool {
			held.follow(node)
			for _, text := range held.textsReadBy(node) {
				if sentence := held.in(text); sentence != "" {
					read = append(read, sentence)
				}
			}
			return true
		})
	}
	return read
}

// heldSentences maps a variable to the sentence that it was given.
type heldSentences map[string]string

func (h heldSentences) follow(node ast.Node) {
	switch node := node.(type) {
	case *ast.AssignStmt:
		for i, value := range node.Rhs {
			h[types.ExprString(node.Lhs[i])] = h.in(value)
		}
	case *ast.RangeStmt:
		if node.Value != nil {
			h[types.ExprString(node.Value)] = h.in(node.X)
		}
	}
}

// in returns the sentence that an expression stands for, or "".
func (h heldSentences) in(expression ast.Expr) string {
	switch e := expression.(type) {
	case *ast.Ident:
		return h[e.Name]
	case *ast.IndexExpr:
		return h.in(e.X)
	case *ast.SelectorExpr:
		if slices.Contains(sentences, e.Sel.Name) && !slices.Contains(methodsOnly, e.Sel.Name) {
			return types.ExprString(e)
		}
	case *ast.CallExpr:
		if method, ok := e.Fun.(*ast.SelectorExpr); ok && slices.Contains(sentences, method.Sel.Name) {
			return types.ExprString(method)
		} else if ok && types.ExprString(method.X) == "strings" && slices.Contains([]string{"ToLower", "TrimSpace"}, method.Sel.Name) {
			return h.in(e.Args[0])
		}
	}
	return ""
}

// textsReadBy returns the expressions whose words decide what a node does.
func (heldSentences) textsReadBy(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.CallExpr:
		// Breaking a text into lines is layout.
		byLines := slices.ContainsFunc(node.Args, func(argument ast.Expr) bool { return types.ExprString(argument) == `"\n"` })
		function, ok := node.Fun.(*ast.SelectorExpr)
		switch {
		case !ok || !slices.Contains(readers, function.Sel.Name) || byLines:
		case types.ExprString(function.X) == "slices":
			return node.Args[1:]
		case function.Sel.Name != "Replace" || len(node.Args) > 1: // A Replacer escapes or indents.
			return node.Args
		}
	case *ast.BinaryExpr:
		if (node.Op == token.EQL || node.Op == token.NEQ) && (isWords(node.X) || isWords(node.Y)) {
			return []ast.Expr{node.X, node.Y}
		}
	case *ast.SwitchStmt:
		if node.Tag != nil {
			return []ast.Expr{node.Tag}
		}
	}
	return nil
}

func isWords(expression ast.Expr) bool {
	text := types.ExprString(expression)
	return strings.HasPrefix(text, `"`) && text != `""` || strings.HasPrefix(text, "impact.Shown")
}
