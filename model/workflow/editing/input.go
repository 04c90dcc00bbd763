package editing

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
)

var (
	numberPattern = regexp.MustCompile(`^[-+]?(\d{1,15}(\.\d*)?|\.\d+)$`)
	// sizeText matches a size that is written with its unit, as telmate wants it.
	sizeText = regexp.MustCompile(`^\d+(\.\d+)?[KMGT]$`)
)

func usage(format string, args ...any) error { return model.Errorf(model.ErrUsage, format, args...) }

// readValue turns what a person typed into a value for a field.
func readValue(text string, field config.Field, use meaning) (edit.Value, error) {
	trimmed := strings.TrimSpace(text)
	kind := kindOf(field)
	if trimmed == "null" && field.Optional && (kind != config.StringType || use.fact != "") {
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
		return readNumber(trimmed, use)
	case field.Sensitive || strings.Contains(trimmed, "\n"):
		return edit.String(text), nil
	}
	return readText(trimmed, field, use)
}

func readText(text string, field config.Field, use meaning) (edit.Value, error) {
	current := valueOf(field).Text
	untyped := kindOf(field) == config.AnyType
	switch {
	case use.subject == TagSubject && untyped:
		return edit.Strings(readTags(text)), nil
	case use.subject == TagSubject:
		return edit.String(joinTags(readTags(text), current)), nil
	case sizeText.MatchString(current) && use.unit != 0:
		size, err := readSize(text, use.unit)
		return edit.String(spellSize(size, current)), err
	case untyped && use.unit != 0:
		return readNumber(text, use)
	case numberPattern.MatchString(current) && (use.unit != 0 || use.fact == model.FactCores || use.fact == model.FactVMID):
		number, err := readNumber(text, use)
		return edit.String(number.Text), err
	case text == "" && use.fact == model.FactNode:
		return edit.Value{}, usage("give the name of a node, or unset the field to use its default")
	case untyped:
		return guess(text), nil
	case use.fact == model.FactIP && strings.EqualFold(text, "dhcp"):
		return edit.String("dhcp"), nil
	}
	return edit.String(text), nil
}

// guess reads a value for a field of which nothing is known.
func guess(text string) edit.Value {
	if whole, err := strconv.ParseInt(text, 10, 32); err == nil && strconv.FormatInt(whole, 10) == text {
		return edit.Number(float64(whole))
	}
	if literal, ok := parseLiteral(text); ok && (literal.IsCollection() || literal.Text == text) {
		return literal
	}
	return edit.String(text)
}

// ParseBool reads yes or no in any of their usual spellings.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "y", "on", "1", "enabled":
		return true, nil
	case "false", "no", "n", "off", "0", "disabled":
		return false, nil
	}
	return false, usage("%q is neither true nor false", text)
}

func readNumber(text string, use meaning) (edit.Value, error) {
	number, _ := strconv.ParseFloat(text, 64)
	switch {
	case text == "":
		return edit.Value{}, usage("give a number, or unset the field to use its default")
	case use.unit != 0:
		size, err := readSize(text, use.unit)
		if err != nil {
			return edit.Value{}, err
		}
		number = size.In(use.unit)
		if use.step != 0 && size%use.step != 0 {
			return edit.Value{}, usage("%s is not a whole number of %s, which Proxmox needs here: try %s", text, unitName(use.step), spellSize((size/use.step+1)*use.step, "G"))
		}
	case !numberPattern.MatchString(text):
		return edit.Value{}, usage("%q is not a number", text)
	case (use.fact == model.FactCores || use.fact == model.FactVMID || slices.ContainsFunc(use.attributes, networkAttribute.MatchString)) && number != math.Trunc(number):
		return edit.Value{}, usage("%s is not a whole number", text)
	}
	if use.positive && number <= 0 {
		return edit.Value{}, usage("%s is too small: give a number above zero", text)
	}
	return edit.Number(number), nil
}

func readSize(text string, bareUnit model.Size) (model.Size, error) {
	size, err := model.ParseSize(text, bareUnit)
	if err != nil {
		return 0, usage("%w", err)
	}
	return size, nil
}

func unitName(unit model.Size) string { return strings.TrimPrefix(unit.String(), "1") + "iB" }

// spellSize writes a size in the unit that ends like, or in the largest smaller one that is exact.
func spellSize(size model.Size, like string) string {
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

// readTags splits and lower-cases tags, and drops repeats.
func readTags(text string) []string {
	var tags []string
	for _, tag := range model.SplitTags(strings.ToLower(strings.NewReplacer("[", " ", "]", " ", `"`, " ").Replace(text))) {
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

// joinTags uses the separator of the string that is there now.
func joinTags(tags []string, current string) string {
	if strings.Contains(current, ",") {
		return strings.Join(tags, ",")
	}
	return strings.Join(tags, ";")
}

// readList takes [a, b] as Terraform writes it, or values split by line breaks or commas.
func readList(text string, field config.Field, use meaning) (edit.Value, error) {
	if use.subject == TagSubject {
		return edit.Strings(readTags(text)), nil
	}
	if _, ok := parseLiteral(text); ok && strings.HasPrefix(text, "[") || !isScalarList(field) {
		return readLiteral(text, field)
	}
	item := element(field, "")
	if existing := children(field); len(existing) > 0 {
		item.Value = existing[0].Value
	}
	separators := ",;"
	switch {
	case strings.Contains(text, "\n"):
		separators = "\n"
	case !slices.ContainsFunc(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,;", r) }), isWord):
		separators += " "
	}
	list := edit.ListOf()
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		value, err := readValue(part, item, meaning{})
		if err != nil {
			return edit.Value{}, err
		}
		list.Members = append(list.Members, edit.Member{Value: value})
	}
	return list, nil
}

// isWord tells text that may hold spaces, such as an SSH key, from numbers and addresses, which cannot.
func isWord(text string) bool {
	_, isAddress := addressIn(text)
	return !isAddress && !numberPattern.MatchString(text)
}

func readLiteral(text string, field config.Field) (edit.Value, error) {
	literal, ok := parseLiteral(text)
	if ok && literal.IsCollection() && (literal.Type == edit.ListType) == (kindOf(field) == config.ListType) {
		return literal, nil
	}
	example := field.Name + ".NAME"
	if nested := leaves(route{field}, children(field)); len(nested) > 0 {
		example = nested[0].String()
	}
	return edit.Value{}, usage("it holds several values: set one of them, such as %s, or give all of it as Terraform writes it", example)
}

// parseLiteral reads a constant in HCL or JSON. Nothing in it is computed: "${" stays text.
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

// retyped converts between a number or bool and its text, where Terraform would.
func retyped(value edit.Value, to edit.Type) edit.Value {
	switch {
	case to == edit.StringType && (value.Type == edit.NumberType || value.Type == edit.BoolType):
		value.Type = to
	case value.Type == edit.StringType && to != edit.StringType:
		if literal := guess(value.Text); literal.Type == to {
			return literal
		}
	}
	return value
}

// showValue spells a value so that readValue reads it back.
func showValue(value edit.Value) string {
	if value.Type != edit.ListType {
		return value.Text
	}
	texts := make([]string, len(value.Members))
	for i, member := range value.Members {
		texts[i] = member.Value.Text
	}
	if !slices.ContainsFunc(texts, func(text string) bool { return text == "" || strings.ContainsAny(text, ",;\n[") }) {
		return strings.Join(texts, ", ")
	}
	for i, text := range texts {
		texts[i] = strconv.Quote(text)
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
