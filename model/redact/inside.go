package redact

import (
	"regexp"
	"strings"
)

var (
	// setting finds the name in "password: x", "TOKEN=x" and "--token x".
	setting = regexp.MustCompile(`([\w.-]+)["']?[ \t]*([:=])[ \t]*|--([\w-]+)[ \t]+`)
	// bareValue ends at a space or a quote, or where a command or a connection string continues.
	bareValue = regexp.MustCompile(`^([^\s"'&,;|>{\[=-][^\s"']*?)(?:[;&,]\w+=|[;,]?(?:[\s"']|$))`)
	// lineOpening is what may come before a YAML key, including a commented-out one.
	lineOpening = regexp.MustCompile(`^[\s#/"'-]*$`)
	prose       = regexp.MustCompile(`^[a-z]+ [A-Za-z]+(?:[ .,]|$)`)
	// notAValue matches a flag, a type, a placeholder, and a reference to a secret that is kept elsewhere.
	notAValue = regexp.MustCompile(`^(?:(?i:true|false|yes|no|null|none|string|any)[,)}]*$|\$[{(]|\$[A-Z_]{2,}\w*$|%\{|\{\{|<[<\w ]|\*+$|` +
		`\(sensitive|[a-z_]\w*\([a-z"'\[{]|[a-z_]\w*\($|` +
		`(?:var|local|each|data|module|self|[a-z]+_\w+)\.[a-z_]\w*(?:[.\[,)]|$)|(?:~|\.\.?)/|/\w+/)`)
)

// commands find the secrets that have no name. The first group is the secret.
var commands = []shape{
	{"chpasswd", regexp.MustCompile(`(?m)(?:^[ \t#]*(?:- )?|(?:echo|<<<) *["']?)[a-z_][\w-]*:([^\s/"'][^\s"']*)`)},
	{"uthorization", regexp.MustCompile(`(?i)authorization["']?[:= ]+["']?(?:bearer|basic|token) +([^\s"']+)`)},
	{"curl ", regexp.MustCompile(`curl .*?(?:-u|--user)[ =]*["']?[^\s:"']+:([^\s"']+)`)},
	{"sshpass", regexp.MustCompile(`sshpass +-p *["']?([^\s"']+)`)},
	{" -p", regexp.MustCompile(`\b(?:mysql|mariadb)[\w-]* (?:[^\n|;&]* )?-p["']?([^\s"']+)`)},
	{" login ", regexp.MustCompile(`\b(?:docker|podman|registry) login (?:[^\n|;&]* )?-p +["']?([^\s"']+)`)},
	{"IDENTIFIED BY", regexp.MustCompile(`IDENTIFIED BY +'([^']+)'`)},
	{"PASSWORD '", regexp.MustCompile(`PASSWORD '([^']+)'`)},
}

// escapes decodes the escapes in a quoted string without changing any offset.
var escapes = strings.NewReplacer(`\\`, `\\`, `\n`, " \n", `\"`, ` "`)

// Inside returns the secrets that are written within a longer text, such as cloud-init data, a command or a URL.
func Inside(text string) (secrets []string) {
	for _, s := range findInside(text) {
		secrets = append(secrets, text[s.start:s.end])
	}
	return secrets
}

func findInside(text string) []span {
	if len(text) < 2*minLength || !strings.ContainsAny(text, ":= ") {
		return nil
	}
	if strings.Contains(text, `\`) {
		text = escapes.Replace(text)
	}
	found := append(findShapes(shapes, text), findShapes(commands, text)...)
	for start := 0; start < len(text); {
		line, _, _ := strings.Cut(text[start:], "\n")
		if hasHint(strings.ToLower(line)) {
			found = append(found, findSettings(text, start, line)...)
		}
		start += len(line) + 1
	}
	spans := found[:0]
	for _, s := range found {
		value := strings.TrimRight(text[s.start:s.end], " \t\r\n")
		if value != "" && !notAValue.MatchString(value) {
			spans = append(spans, span{s.start, s.start + len(value)})
		}
	}
	return spans
}

// findSettings returns the values that are named like a secret on one line, which begins at start.
func findSettings(text string, start int, line string) (spans []span) {
	for _, match := range setting.FindAllStringSubmatchIndex(line, -1) {
		before, end := line[:match[0]], start+match[1]
		isKey := match[4] >= 0 && line[match[4]] == ':' && lineOpening.MatchString(before)
		name, rest := line[max(match[2], match[6]):max(match[3], match[7])], line[match[1]:]
		switch {
		case rest == "":
		case name == "name" && IsSecretName(strings.Trim(rest, `"', `)):
			spans = append(spans, findPairedValue(text, start+len(line))...)
		case !IsSecretName(name):
		case isKey && (rest[0] == '|' || rest[0] == '>'):
			spans = append(spans, findIndented(text, start+len(line), len(before))...)
		case rest[0] == '"' || rest[0] == '\'':
			// The quote may instead close a string that ends with the name.
			if quote := rest[:1]; !strings.HasSuffix(before, quote) || strings.Contains(line[match[0]:match[1]], quote) {
				value, _, _ := strings.Cut(rest[1:], quote)
				spans = append(spans, span{end + 1, end + 1 + len(value)})
			}
		case isKey && !strings.ContainsAny(before, `"'`) && !strings.ContainsAny(rest[:1], "{[#"):
			value, _, _ := strings.Cut(rest, " #")
			spans = append(spans, span{end, end + len(strings.TrimRight(value, `"`))})
		case match[4] >= 0 && line[match[4]] == ':' && prose.MatchString(rest):
		default:
			if value := bareValue.FindStringSubmatch(rest); value != nil && !isReferenceTo(name, value[1]) {
				spans = append(spans, span{end, end + len(value[1])})
			}
		}
	}
	return spans
}

// isReferenceTo detects a reference, as in "password = vm.password".
func isReferenceTo(name, value string) bool { return strings.HasSuffix(value, "."+name) }

var pairedValue = regexp.MustCompile(`^\n[\s#]*["']?value["']?[ \t]*[:=][ \t]*["']?([^\n"']+)`)

// findPairedValue returns the value on the line after "name: DB_PASSWORD".
func findPairedValue(text string, lineEnd int) []span {
	if match := pairedValue.FindStringSubmatchIndex(text[lineEnd:]); match != nil {
		return []span{{lineEnd + match[2], lineEnd + match[3]}}
	}
	return nil
}

// findIndented returns each line of a YAML block whose key is indented by depth.
func findIndented(text string, lineEnd, depth int) (spans []span) {
	for start := lineEnd + 1; start < len(text); {
		line, _, _ := strings.Cut(text[start:], "\n")
		indent := len(line) - len(strings.TrimLeft(line, " \t#"))
		if indent <= depth {
			break
		}
		spans = append(spans, span{start + indent, start + len(line)})
		start += len(line) + 1
	}
	return spans
}
