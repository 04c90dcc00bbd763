package provider

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// mayNameProviders lists the path prefixes of code that is specific to one provider.
var mayNameProviders = []string{
	"model/internal/provider/", "model/diagnose/rules_", "model/workflow/starting/", "tfrunner/starter/", "tfrunner/standin/", "ui/demo/",
}

var (
	providerName     = regexp.MustCompile(`(?i)bpg|telmate|proxmox_virtual_environment`)
	releasedConstant = regexp.MustCompile(`^Type(VM|Container|TelmateVM|TelmateLXC|File)$`)
	pathLike         = regexp.MustCompile(`^[\w.]+$`)
)

// providerWords returns the type names, and the attribute names that only a provider uses.
func providerWords() map[string]bool {
	words := map[string]bool{"initialization": true}
	for _, descriptor := range Types() {
		names := slices.Clone(descriptor.Names)
		for pattern := range descriptor.Rules.Effects {
			names = append(names, strings.Split(pattern, ".")...)
		}
		for _, setting := range descriptor.Provider.Login.Needed() {
			names = append(names, setting.Argument)
		}
		for _, name := range names {
			words[name] = words[name] || strings.Contains(name, "_")
		}
	}
	return words
}

func TestNoOtherPackageNamesAProvider(t *testing.T) {
	project, words, read := os.DirFS("../../.."), providerWords(), 0
	err := fs.WalkDir(project, ".", func(path string, _ fs.DirEntry, err error) error {
		exempt := slices.ContainsFunc(mayNameProviders, func(start string) bool { return strings.HasPrefix(path, start) })
		if err != nil || exempt || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(project, path)
		read++
		for _, found := range providerMentions(path, source, words) {
			t.Errorf("%s: ask the descriptor in place of naming this", found)
		}
		return err
	})
	if err != nil || read < 100 {
		t.Fatalf("read %d files: %v", read, err)
	}
}

func TestAMentionOfAProviderIsFound(t *testing.T) {
	const source = `package p
	const TypeVM = "proxmox_virtual_environment_vm"
	var a = r.Type == model.TypeVM
	var b = r.Text("clone.0.node_name")
	func isBPG() bool { return r.Type == "proxmox_lxc" }`
	if found := providerMentions("p.go", []byte(source), providerWords()); len(found) != 4 {
		t.Errorf("got %v", found)
	}
}

// providerMentions looks at names and strings. A released constant may be declared, and never used.
func providerMentions(path string, source []byte, words map[string]bool) (found []string) {
	file := token.NewFileSet().AddFile(path, -1, len(source))
	var lexer scanner.Scanner
	lexer.Init(file, source, nil, 0)
	for previous := token.SEMICOLON; ; {
		at, kind, text := lexer.Scan()
		if kind == token.EOF {
			return found
		}
		if releasedConstant.MatchString(text) && slices.Contains([]token.Token{token.CONST, token.SEMICOLON, token.LPAREN}, previous) {
			_, previous, _ = lexer.Scan()
			if previous == token.ASSIGN {
				_, previous, _ = lexer.Scan()
				continue
			}
		}
		literal, _ := strconv.Unquote(text)
		namesAttribute := pathLike.MatchString(literal) &&
			slices.ContainsFunc(strings.Split(literal, "."), func(step string) bool { return words[step] })
		if namesAttribute || providerName.MatchString(text) || releasedConstant.MatchString(text) {
			found = append(found, file.Position(at).String()+": "+text)
		}
		previous = kind
	}
}
