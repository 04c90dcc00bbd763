package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar"
	"github.com/zclconf/go-cty/cty"
)

// maxTemplateDepth stops a template that renders itself.
const maxTemplateDepth = 64

func (s scope) expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return filepath.Join(s.env["HOME"], path[1:])
	}
	return path
}

func expandPath(s scope, texts []string) (cty.Value, error) {
	return cty.StringVal(s.expandHome(texts[0])), nil
}

func absolutePath(s scope, texts []string) (cty.Value, error) {
	return cty.StringVal(filepath.Clean(s.files.absolute(texts[0]))), nil
}

func (s scope) readFile(path string) (*file, error) {
	path = s.files.relative(s.expandHome(path))
	return s.files.read(path, strings.HasPrefix(path, s.files.relative(s.env.dataDir(s.files))+"/"))
}

func ofFile(f func([]byte) string) builtin {
	return withStringArgs(1, func(s scope, texts []string) (cty.Value, error) {
		content, err := s.readFile(texts[0])
		if err != nil {
			return cty.NilVal, err
		}
		return cty.StringVal(f(content.source)), nil
	})
}

func (s scope) textFile(path *value) (*file, error) {
	if !path.isPrimitive() {
		return nil, wrongArgument("a path", path)
	}
	content, err := s.readFile(textOf(path.cty))
	switch {
	case errors.Is(err, errLimit):
		return nil, s.stop(err)
	case err == nil && !utf8.Valid(content.source):
		return nil, fmt.Errorf("%s is not UTF-8 text", content.name)
	}
	return content, err
}

func fileText(s scope, arguments []*value) (*value, error) {
	content, err := s.textFile(arguments[0])
	if err != nil {
		return nil, err
	}
	text, err := s.onceFor(workKey{operation: "file", text: content.name}, func(*value) (*value, error) {
		return primitive(cty.StringVal(string(content.source))), nil
	})
	text = computed(text.cty, arguments...)
	text.content = content
	return text, err
}

func fileExists(s scope, texts []string) (cty.Value, error) {
	_, err := s.readFile(texts[0])
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errLimit) {
		return cty.NilVal, err
	}
	return cty.BoolVal(!errors.Is(err, fs.ErrNotExist)), nil
}

// globEscaper keeps a directory's name from being read as a pattern.
var globEscaper = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`, "*", `\*`, "?", `\?`)

func matchingFiles(s scope, texts []string) (cty.Value, error) {
	dir := s.files.absolute(texts[0])
	pattern := filepath.Join(globEscaper.Replace(dir), texts[1])
	matches, err := doublestar.Glob(pattern)
	if err != nil {
		return cty.NilVal, err
	}
	for name := range s.files.overlay {
		if matched, _ := doublestar.Match(pattern, s.files.absolute(name)); matched {
			matches = append(matches, s.files.absolute(name))
		}
	}
	var names []cty.Value
	for _, match := range matches {
		content, overlaid := s.files.overlay[s.files.relative(match)]
		if info, err := os.Stat(match); content != nil || !overlaid && err == nil && info.Mode().IsRegular() {
			name, _ := filepath.Rel(dir, match)
			names = append(names, cty.StringVal(name))
		}
	}
	if len(names) == 0 {
		return cty.SetValEmpty(cty.String), nil
	}
	return cty.SetVal(names), nil
}

func templateFile(s scope, arguments []*value) (*value, error) {
	content, err := s.textFile(arguments[0])
	if err != nil {
		return nil, err
	}
	result, err := s.render(content, arguments)
	if err != nil || !result.isPrimitive() {
		return result, err
	}
	text := computed(result.cty, result, arguments[0])
	text.content, text.rendered = content, true
	return text, nil
}

func templateString(s scope, arguments []*value) (*value, error) {
	if !arguments[0].isPrimitive() {
		return nil, wrongArgument("a string", arguments[0])
	}
	result, err := s.render(&file{name: "the template", source: []byte(textOf(arguments[0].cty)), readOnly: true}, arguments)
	if err != nil {
		return nil, err
	}
	return computed(result.cty, result, arguments[0]), nil
}

// render evaluates a template, which sees only the variables in its second argument.
func (s scope) render(template *file, arguments []*value) (*value, error) {
	variables := arguments[1]
	if !variables.isMap() {
		return nil, wrongArgument("a map of variables", variables)
	}
	at, err := s.files.parse(template, hclTemplate)
	if err != nil {
		return nil, err
	}
	if s.templates >= maxTemplateDepth {
		return nil, invalid("the templates render each other in an endless loop")
	}
	inner := scope{evaluator: s.evaluator, at: s.at, trying: true, repeated: true, templates: s.templates + 1}
	for i, name := range variables.keys {
		inner = inner.bind(name, variables.items[i], false)
	}
	return inner.expression(at.expr, at)
}

// decoding implements jsondecode and yamldecode. Values from a file keep their location in that file.
func decoding(as format) builtin {
	return withKnownArgs(1, 1, func(s scope, arguments []*value) (*value, error) {
		text := arguments[0]
		if !text.isPrimitive() {
			return nil, wrongArgument("a string", text)
		}
		if text.content == nil || text.rendered {
			if err := s.spend(len(textOf(text.cty)) / 8); err != nil {
				return nil, err
			}
		}
		top, err := s.parseData(text, as)
		if err != nil {
			if text.content != nil && (!s.trying || errors.Is(err, errLimit)) {
				return nil, s.stop(err)
			}
			return nil, err
		}
		if s.decoded[top] == nil {
			s.decoded[top] = scope{evaluator: s.evaluator}.evaluate(top)
		}
		result := s.decoded[top]
		if text.content == nil && s.spend(2*result.size) == nil {
			result = computed(result.cty, text)
		} else if text.secret && !text.rendered {
			result = s.secretCopy(result)
		}
		return result, s.fatal
	})
}

func (s scope) parseData(text *value, as format) (*Node, error) {
	if text.content != nil && !text.rendered {
		return s.files.parse(text.content, as)
	}
	rendered := &file{name: "the text", source: []byte(textOf(text.cty)), readOnly: true}
	if text.content == nil {
		return parseFile(rendered, as)
	}
	rendered.name = text.content.name
	top, err := parseFile(rendered, as)
	if err != nil {
		return nil, err
	}
	// A template with directives is not valid YAML or JSON itself, so its values cannot be edited.
	if template, err := s.files.parse(text.content, as); err == nil {
		locateInTemplate(top, template)
	}
	return top, nil
}
