package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	apiToken = regexp.MustCompile(`^(?:PVEAPIToken=)?[^\s=]+@[^\s=!]+![^\s=]+=(\S+)$`)
	// commonWord matches a word, a number, a login's name, or a name that every cluster has.
	commonWord = regexp.MustCompile(`^(?:[A-Za-z][a-z]{0,10}|\d{0,9}|[Aa]dministrator|local-(?:lvm|zfs)|cloud-init|vmbr\d+|` +
		`[\w.-]+@(?:pam|pve|[\w.-]+![\w.-]+))$`)
	nameToLeft  = regexp.MustCompile(`[[:alnum:]][_./-]?$`)
	nameToRight = regexp.MustCompile(`^[_./@-]?[[:alnum:]]`)
	keyToLeft   = regexp.MustCompile(`^\w\["$`)
	longWord    = regexp.MustCompile(`(?m)^\s*(\S{24,})\s*$`)
)

// maxShortLength is the length up to which a secret is masked only as a whole word.
const maxShortLength = 5

// secretParts returns the parts of a secret to hide. A token's ID stays readable, because the fixes for missing privileges
// name it. The long lines of a key are added separately, since they may be quoted one by one.
func secretParts(secret string) []string {
	secret = strings.TrimSpace(secret)
	if match := apiToken.FindStringSubmatch(secret); match != nil {
		return match[1:]
	}
	parts := []string{secret}
	for _, match := range longWord.FindAllStringSubmatch(secret, -1) {
		parts = append(parts, match[1])
	}
	return parts
}

// isMaskable excludes values so common that masking them would reveal them and make other text unreadable.
func isMaskable(secret string) bool {
	return len(secret) >= minLength && !slices.Contains([]string{"true", "false", "null", "sensitive", Mask}, secret)
}

// isInsideName reports whether the span is only a piece of a name, such as ubuntu in ubuntu-24.04,
// or the key of an address, which Terraform never takes from a secret.
func isInsideName(text string, s span) bool {
	return nameToLeft.MatchString(text[max(s.start-2, 0):s.start]) || nameToRight.MatchString(text[s.end:min(s.end+2, len(text))]) ||
		strings.HasPrefix(text[s.end:], `"]`) && keyToLeft.MatchString(text[max(s.start-3, 0):s.start])
}

// encodings returns a secret as it appears in text, forms, URLs, JSON, HCL and base64.
func encodings(secret string) []string {
	unquote := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	inJSON, _ := json.Marshal(secret)
	inGo, inForm := unquote(strconv.Quote(secret)), url.QueryEscape(secret)
	all := []string{
		secret, inGo, unquote(string(inJSON)), unquote(strconv.Quote(inGo)),
		strings.NewReplacer("${", "$${", "%{", "%%{").Replace(inGo),
		inForm, url.QueryEscape(inForm), strings.ReplaceAll(inForm, "+", "%20"), url.PathEscape(secret),
		base64.StdEncoding.EncodeToString([]byte(secret)),
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// findWrapped finds a secret whose spaces became line breaks inside Terraform's error frame.
func findWrapped(text string, words []string) (spans []span) {
	for from := 0; ; from++ {
		at := strings.Index(text[from:], words[0])
		if at < 0 {
			return spans
		}
		from += at
		rest, matches := text[from:], true
		for i := 0; matches && i < len(words); i++ {
			rest, matches = strings.CutPrefix(strings.TrimLeft(rest, " \t\r\n│"), words[i])
		}
		if matches {
			spans = append(spans, span{from, len(text) - len(rest)})
		}
	}
}
