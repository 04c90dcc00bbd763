package solve

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"pvefleet/model"
	"pvefleet/model/edit"
	"pvefleet/model/workflow/editing/internal/input"
	"pvefleet/model/workflow/editing/internal/iptext"
)

// SourceValues guesses which value a source needs in place of current, for an attribute to go from old to wanted.
// The likeliest guess comes first, and evaluation decides.
func SourceValues(old, wanted string, current edit.Value) []edit.Value {
	if current.IsCollection() || current.Type == edit.CodeType {
		return nil
	}
	var texts []string
	if current.Text == old {
		texts = append(texts, wanted)
	}
	texts = append(texts, numberRewrites(old, wanted, current)...)
	if inner, found := InnerText(old, wanted, current.Text); found {
		texts = append(texts, inner)
	}
	if old != "" && strings.Contains(current.Text, old) {
		texts = append(texts, strings.Replace(current.Text, old, wanted, 1))
	}
	texts = append(append(texts, addressRewrites(old, wanted, current)...), wanted)
	var values []edit.Value
	for _, text := range texts {
		value := edit.String(text)
		if current.Type != edit.StringType {
			value = input.Guess(text)
		}
		fits := current.Type == edit.NullType || value.Type == current.Type
		if fits && !value.IsCollection() && !slices.ContainsFunc(values, value.Equal) {
			values = append(values, value)
		}
	}
	return values
}

// InnerText returns wanted without the prefix and suffix that surround part in old.
func InnerText(old, wanted, part string) (string, bool) {
	for end := len(old); part != ""; {
		at := strings.LastIndex(old[:end], part)
		if at < 0 {
			break
		}
		inner, hasPrefix := strings.CutPrefix(wanted, old[:at])
		if inner, hasSuffix := strings.CutSuffix(inner, old[at+len(part):]); hasPrefix && hasSuffix && inner != "" {
			return inner, true
		}
		end = at + len(part) - 1
	}
	return "", false
}

// numberRewrites handles a source in another unit, and a source that something is added to.
func numberRewrites(old, wanted string, current edit.Value) (texts []string) {
	target, isNumber := amount(wanted)
	if !isNumber {
		return nil
	}
	// A unit after the source's number, as in "4G", stays as it is.
	digits := strings.TrimRight(current.Text, " KMGTiBkmgtb")
	spell := func(numbers ...float64) []string {
		for _, number := range numbers {
			if number >= 0 && number*1024 == math.Trunc(number*1024) {
				texts = append(texts, edit.Number(number).Text+current.Text[len(digits):])
			}
		}
		return texts
	}
	from, _ := amount(old)
	source, err := strconv.ParseFloat(digits, 64)
	switch {
	case current.Type == edit.NullType:
		return append([]string{wanted}, spell(target, target/1024, target*1024)...)
	case err != nil:
		return nil
	case from > 0 && (from == 1024*source || source == 1024*from):
		return spell(target * source / from)
	case from == 0:
		return spell(source+target, target, target/1024)
	}
	return spell(source+target-from, target*source/from)
}

// amount parses a number, or a size such as "20G" in GiB.
func amount(text string) (float64, bool) {
	if input.SizeText.MatchString(text) {
		size, err := model.ParseSize(text, model.GiB)
		return size.In(model.GiB), err == nil
	}
	number, err := strconv.ParseFloat(text, 64)
	return number, err == nil && input.NumberPattern.MatchString(text)
}

// addressRewrites handles a source that is an address without a prefix length, or a host number in a subnet.
func addressRewrites(old, wanted string, current edit.Value) []string {
	target, isAddress := iptext.Find(wanted)
	from, wasAddress := iptext.Find(old)
	host, err := strconv.ParseInt(current.Text, 10, 64)
	switch {
	case !isAddress:
		return nil
	case wasAddress && err == nil:
		distance := new(big.Int).Sub(new(big.Int).SetBytes(target.AsSlice()), new(big.Int).SetBytes(from.AsSlice()))
		if distance.Add(distance, big.NewInt(host)); distance.Sign() >= 0 && distance.BitLen() <= 16 {
			return []string{distance.String()}
		}
		return nil
	}
	return []string{target.String(), strconv.Itoa(int(target.As16()[15]))}
}
