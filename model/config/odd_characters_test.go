package config

import (
	"fmt"
	"testing"
)

func TestSyntaxErrorsNameAnInvisibleCharacter(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"a.tf", "locals {\n\u00a0\u00a0a = 1\n}", "a.tf:2: column 1 has a no-break space (U+00A0), which is not allowed there. Replace it"},
		{"a.tf", "# né\u00a0\nlocals {\n  b = \"\u200b\"\n  a =\u00a01\n  c =\u00a01\n}", "a.tf:4: column 6 has a no-break space"},
		{"a.tf", "locals {\r  a = 1\r}\r", "a.tf:1: column 9 has a carriage return without a line feed (U+000D)"},
		{"a.tf", "locals {\r\n  a = 1\r\r\n}\r\n", "a.tf:2: column 8 has a carriage return"},
		{"a.tf", "locals {\n  a = <<EOT\ntext\nEOT\u200b\n}\n", "a.tf:4: column 4 has a zero-width space"},
		{"a.tf", "locals {\n  a = \u201cweb\u201d\n}", "a.tf:2: column 7 has a curly quote"},
		{"a.tf", "\xff\xfel\x00o\x00", "a.tf:1: the file is saved as UTF-16"},
		{"terraform.tfvars", "\ufeffa\u200b = 1", "terraform.tfvars:1: column 2 has a zero-width space (U+200B)"},
		{"terraform.tfvars", "a = 1\n\ufeffb = 2", "terraform.tfvars:2: column 1 has a byte order mark"},
		{"terraform.tfvars", "a =\xa01", "column 4 has a no-break space that is not UTF-8"},
		{"terraform.tfvars", "a =\u20031\nb = = 2", "terraform.tfvars:1: column 4 has an unusual space (U+2003)"},
		{"a.tf.json", "{\n\"locals\":\u00a0{}}", "a.tf.json:2: column 10 has a no-break space"},
		{"a.auto.tfvars.json", "{\"a\": \"\u00a0\",\n\u202a\"b\": 1}", "a.auto.tfvars.json:2: column 1 has an invisible character (U+202A)"},
		{"f.yaml", "a:\n  b: 1\n  c:\u00a02\n  d: 3\n", "f.yaml:3: column 5 has a no-break space"},
		{"f.yaml", "a:\n  b: 1\n\tc: 2\n", "f.yaml:3: column 1 has a tab (U+0009), which is not allowed there. Indent with spaces."},
		{"f.yaml", "a: 1\nb: 2\x1b\n", "f.yaml:2: column 5 has an escape character"},
		{"terraform.tfvars", "a = 1\r\n<<<<<<< HEAD\r\n=======\r\n>>>>>>> main\r\n", "tfvars:2: the file has a git merge conflict"},
		{"f.yaml", "<<<<<<< HEAD\na: 1\n=======\na: 2\n>>>>>>> main\n", "f.yaml:1: the file has a git merge conflict"},
		// These are not to blame.
		{"a.tf", "locals {\n  a = \"x\u00a0y\" 1\n}", "a.tf:2: Missing newline after argument"},
		{"f.yaml", "a: \"\u00a0\"\nb: c: d\n", "f.yaml:2: this is not valid YAML"},
	} {
		files := tree{"main.tf": `locals { z = yamldecode(file("f.yaml")) }`, "f.yaml": "a: 1"}
		files[c.file] = c.content
		_, err := Load(Options{Dir: files.write(t)})
		mentions(t, fmt.Sprint(err), c.want)
	}
}
