package input

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/edit"
	"pvefleet/model/lists"
	"pvefleet/model/workflow/editing/internal/fieldtree"
	"pvefleet/model/workflow/editing/internal/iptext"
	"pvefleet/model/workflow/editing/internal/wording"
)

var (
	// NumberPattern matches a plain decimal number.
	NumberPattern = regexp.MustCompile(`^[-+]?(\d{1,15}(\.\d*)?|\.\d+)$`)
	// SizeText matches a size that is written with its unit, as the Telmate provider requires.
	SizeText = regexp.MustCompile(`^\d+(\.\d+)?[KMGT]$`)
)

// Read parses typed text into a value for a field.
func Read(text string, field config.Field, use FieldUse) (edit.Value, error) {
	trimmed := strings.TrimSpace(text)
	kind := fieldtree.KindOf(field)
	if trimmed == "null" && field.Optional && (kind != config.StringType || use.Fact != "") {
		return edit.Value{}, nil
	}
	switch {
	case kind == config.ListType:
		return readList(trimmed, field, use)
	case kind == config.ObjectType || kind == config.MapType:
		return readLiteral(trimmed, field)
	case kind == config.BoolType:
		flag, err := ParseBool(trimmed)
		return edit.Bool(flag), err
	case kind == config.NumberType:
		return ReadNumber(trimmed, use)
	case field.Sensitive || strings.Contains(trimmed, "\n"):
		return edit.String(text), nil
	}
	return readText(trimmed, field, use)
}

func readText(text string, field config.Field, use FieldUse) (edit.Value, error) {
	current := fieldtree.ValueOf(field).Text
	untyped := fieldtree.KindOf(field) == config.AnyType
	switch {
	case use.Subject == TagSubject && untyped:
		return edit.Strings(ReadTags(text)), nil
	case use.Subject == TagSubject:
		return edit.String(JoinTags(ReadTags(text), current)), nil
	case SizeText.MatchString(current) && use.Unit != 0:
		size, err := readSize(text, use.Unit)
		return edit.String(FormatSize(size, current)), err
	case untyped && use.Unit != 0:
		return ReadNumber(text, use)
	case NumberPattern.MatchString(current) && (use.Unit != 0 || use.Fact == model.FactCores || use.Fact == model.FactVMID):
		number, err := ReadNumber(text, use)
		return edit.String(number.Text), err
	case text == "" && use.Fact == model.FactNode:
		return edit.Value{}, wording.Usagef("give the name of a node, or unset the field to use its default")
	case untyped:
		return Guess(text), nil
	case use.Fact == model.FactIP && strings.EqualFold(text, "dhcp"):
		return edit.String("dhcp"), nil
	}
	return edit.String(text), nil
}

// Guess parses a value for a field of unknown type.
func Guess(text string) edit.Value {
	if whole, err := strconv.ParseInt(text, 10, 32); err == nil && strconv.FormatInt(whole, 10) == text {
		return edit.Number(float64(whole))
	}
	if literal, ok := parseLiteral(text); ok && (literal.IsCollection() || literal.Text == text) {
		return literal
	}
	return edit.String(text)
}

// ParseBool parses yes or no in any of their usual spellings.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "y", "on", "1", "enabled":
		return true, nil
	case "false", "no", "n", "off", "0", "disabled":
		return false, nil
	}
	return false, wording.Usagef("%q is neither true nor false", text)
}

// ReadNumber parses a number, or a size if the field has a unit.
func ReadNumber(text string, use FieldUse) (edit.Value, error) {
	number, _ := strconv.ParseFloat(text, 64)
	switch {
	case text == "":
		return edit.Value{}, wording.Usagef("give a number, or unset the field to use its default")
	case use.Unit != 0:
		size, err := readSize(text, use.Unit)
		if err != nil {
			return edit.Value{}, err
		}
		number = size.In(use.Unit)
		if use.Step != 0 && size%use.Step != 0 {
			return edit.Value{}, wording.Usagef("%s is not a whole number of %s, which Proxmox needs here: try %s",
				text, unitName(use.Step), FormatSize((size/use.Step+1)*use.Step, "G"))
		}
	case !NumberPattern.MatchString(text):
		return edit.Value{}, wording.Usagef("%q is not a number", text)
	case use.needsWholeNumber() && number != math.Trunc(number):
		return edit.Value{}, wording.Usagef("%s is not a whole number", text)
	}
	if use.Positive && number <= 0 {
		return edit.Value{}, wording.Usagef("%s is too small: give a number above zero", text)
	}
	return edit.Number(number), nil
}

func readSize(text string, bareUnit model.Size) (model.Size, error) {
	size, err := model.ParseSize(text, bareUnit)
	if err != nil {
		return 0, wording.Usagef("%w", err)
	}
	return size, nil
}

func unitName(unit model.Size) string { return strings.TrimPrefix(unit.String(), "1") + "iB" }

// FormatSize formats a size in the unit that like ends with, or in the largest smaller unit that is exact.
func FormatSize(size model.Size, like string) string {
	units := []model.Size{model.TiB, model.GiB, model.MiB, model.KiB}
	at := max(strings.IndexByte("TGMK", like[len(like)-1]), 1)
	if size%model.GiB == 0 {
		at = 1
	}
	for at < len(units)-1 && size%units[at] != 0 {
		at++
	}
	return edit.Number(size.In(units[at])).Text + "TGMK"[at:at+1]
}

// ReadTags splits and lower-cases tags, and drops repeats.
func ReadTags(text string) []string {
	var tags []string
	for _, tag := range model.SplitTags(strings.ToLower(strings.NewReplacer("[", " ", "]", " ", `"`, " ").Replace(text))) {
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// JoinTags joins tags with the separator that the current string uses.
func JoinTags(tags []string, current string) string {
	if strings.Contains(current, ",") {
		return strings.Join(tags, ",")
	}
	return strings.Join(tags, ";")
}

// readList accepts [a, b] in Terraform syntax, or values separated by line breaks or commas.
func readList(text string, field config.Field, use FieldUse) (edit.Value, error) {
	if use.Subject == TagSubject {
		return edit.Strings(ReadTags(text)), nil
	}
	if _, ok := parseLiteral(text); ok && strings.HasPrefix(text, "[") || !fieldtree.IsScalarList(field) {
		return readLiteral(text, field)
	}
	item := fieldtree.Element(field, "")
	if existing := fieldtree.Children(field); len(existing) > 0 {
		item.Value = existing[0].Value
	}
	separators := ",;"
	switch {
	case strings.Contains(text, "\n"):
		separators = "\n"
	case !slices.ContainsFunc(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,;", r) }), IsWord):
		separators += " "
	}
	list := edit.ListOf()
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		value, err := Read(part, item, FieldUse{})
		if err != nil {
			return edit.Value{}, err
		}
		list.Members = append(list.Members, edit.Member{Value: value})
	}
	return list, nil
}

// IsWord reports whether text is neither a number nor an address. Such text, like an SSH key, may contain spaces.
func IsWord(text string) bool {
	_, isAddress := iptext.Find(text)
	return !isAddress && !NumberPattern.MatchString(text)
}

func readLiteral(text string, field config.Field) (edit.Value, error) {
	literal, ok := parseLiteral(text)
	if ok && literal.IsCollection() && (literal.Type == edit.ListType) == (fieldtree.KindOf(field) == config.ListType) {
		return literal, nil
	}
	example := field.Name + ".NAME"
	if nested := fieldtree.Leaves(fieldtree.Path{field}, fieldtree.Children(field)); len(nested) > 0 {
		example = nested[0].String()
	}
	return edit.Value{}, wording.Usagef("it contains several values: set one of them, such as %s, or give the whole value in Terraform syntax",
		example)
}

// parseLiteral parses a constant in HCL or JSON. Nothing is evaluated: "${" stays text.
func parseLiteral(text string) (edit.Value, bool) {
	const most = 200
	if strings.Count(text, "[")+strings.Count(text, "{")+strings.Count(text, "(")+strings.Count(text, "!") > most || len(text) > 1<<16 {
		return edit.Value{}, false
	}
	escaped := []byte("value = " + strings.NewReplacer("${", "$${", "%{", "%%{").Replace(text) + "\n")
	if _, diagnostics := hclsyntax.ParseExpression(escaped[len("value = "):], "", hcl.InitialPos); diagnostics.HasErrors() {
		return edit.Value{}, false
	}
	document, err := edit.Parse("", edit.HCL, escaped)
	if err != nil {
		return edit.Value{}, false
	}
	constant := true
	document.Root.Walk(func(node *edit.Node) { constant = constant && node.Kind != edit.Expression })
	return document.Root.Items[0].Value.Value(), constant
}

// Convert converts between a number or bool and its text, where Terraform would.
func Convert(value edit.Value, to edit.Type) edit.Value {
	switch {
	case to == edit.StringType && (value.Type == edit.NumberType || value.Type == edit.BoolType):
		value.Type = to
	case value.Type == edit.StringType && to != edit.StringType:
		if literal := Guess(value.Text); literal.Type == to {
			return literal
		}
	}
	return value
}

// Show formats a value so that Read parses it back.
func Show(value edit.Value) string {
	if value.Type != edit.ListType {
		return value.Text
	}
	texts := lists.Map(value.Members, func(member edit.Member) string { return member.Value.Text })
	if !slices.ContainsFunc(texts, func(text string) bool { return text == "" || strings.ContainsAny(text, ",;\n[") }) {
		return strings.Join(texts, ", ")
	}
	for i, text := range texts {
		texts[i] = strconv.Quote(text)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
