package redact

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
)

const uuid = "0a1b2c3d-1111-2222-3333-444455556666"

func TestText(t *testing.T) {
	for _, tc := range []struct{ name, secret, text, want string }{
		{"plain", "s3cr3t!x", "login s3cr3t!x failed", "login * failed"},
		{"inside a name", "s3cr3t!x", "as3cr3t!xb", "a*b"},
		{"form", "p@ss w/rd", "x=p%40ss+w%2Frd&y", "x=*&y"},
		{"percent", "p@ss w/rd", "x=p%40ss%20w%2Frd", "x=*"},
		{"JSON", `a"b<c>d\e`, `"a\"b\u003cc\u003ed\\e"`, `"*"`},
		{"HCL", "pa${ss}1", `pw = "pa$${ss}1"`, `pw = "*"`},
		{"base64", "hunter2!", "aHVudGVyMiE=", "*"},
		{"wrapped", "correct horse battery", "│ got correct horse\n│ battery here", "│ got * here"},
		{"one line of many", "head\nAAAAB3NzaC1yc2EAAAADAQABAAABAQ\ntail", "3: AAAAB3NzaC1yc2EAAAADAQABAAABAQ", "3: *"},
		{"secret half", "tf@pve!ci=not-a-uuid-9", "tf@pve!ci=not-a-uuid-9, not-a-uuid-9", "tf@pve!ci=*, *"},
		{"saved with a line break", "s3cr3t!x\r\n", "s3cr3t!x.", "*."},
		{"ordinary word", "ubuntu", `pw "ubuntu" of ubuntu-01, my_ubuntu, ubuntu.img; ubuntu.`, `pw "*" of ubuntu-01, my_ubuntu, ubuntu.img; *.`},
		{"short number", "1234", "vm 12345, pin 1234", "vm 12345, pin *"},
		{"too short", "a", "a plan", "a plan"},
		{"flag", "true", "on: true", "on: true"},
		{"empty", "", "text", "text"},
		{"unknown token", "", "root@pam!x=" + uuid, "root@pam!x=*"},
		{"unknown token in a form", "", "root%40pam%21x%3D" + uuid, "root%40pam%21x%3D*"},
		{"token placeholder", "", "user@realm!id=secret", "user@realm!id=secret"},
		{"lock id", "", "ID: " + uuid, "ID: " + uuid},
		{"ticket", "", "PVE:root@pam:66AA00BB::c2lnbmF0dXJlc2lnbmF0dXJl;", "PVE:root@pam:66AA00BB::*;"},
		{"request body", "", "ciuser=a&cipassword=x%21y&name=b", "ciuser=a&cipassword=*&name=b"},
		{"private key", "", "a -----BEGIN RSA PRIVATE KEY-----\nMIIE\n-----END RSA PRIVATE KEY----- b", "a * b"},
		{"cut private key", "", "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\nis invalid", "*\nis invalid"},
	} {
		r, want := New(tc.secret), strings.ReplaceAll(tc.want, "*", Mask)
		if got := r.Text(tc.text); got != want {
			t.Errorf("%s: got %q, want %q", tc.name, got, want)
		}
		if again := New(r.Secrets()...).Text(want); again != want {
			t.Errorf("%s: a second pass gave %q", tc.name, again)
		}
	}
}

func TestOverlappingSecretsLeaveNothing(t *testing.T) {
	if got := New("abc123def", "123def456").Text("<abc123def456>"); got != "<"+Mask+">" {
		t.Errorf("got %q", got)
	}
}

func TestNilMasksByShape(t *testing.T) {
	var r *Redactor
	r.Add("ignored-1")
	if got := r.Text("a@pve!b=" + uuid); got != "a@pve!b="+Mask {
		t.Errorf("got %q", got)
	}
}

func TestJSONStaysValid(t *testing.T) {
	r := New("12345678901", "name", `", "x1`, "line\nbreak1")
	got := r.JSON([]byte(`{"name": "name", "n": 12345678901, "l": ["a", "x1", "12345678901", "line\nbreak1"]}`))
	want := strings.ReplaceAll(`{"name": "*", "n": 12345678901, "l": ["a", "x1", "*", "*"]}`, "*", Mask)
	if string(got) != want || !json.Valid(got) {
		t.Errorf("got %s", got)
	}
}

func TestPrintable(t *testing.T) {
	const text = "\x1b[31mred\x1b[0m\x1b]0;title\x07\r\n\tü\u202e\x00\u009b\xff"
	if got := Printable(text); got != "red  ü\uFFFD" {
		t.Errorf("Printable gave %q", got)
	}
	if got := PrintableLines(text); got != "red\n\tü\uFFFD" {
		t.Errorf("PrintableLines gave %q", got)
	}
}

func BenchmarkTextWithAPasswordForEachGuest(b *testing.B) {
	for _, guests := range []int{1000, 10000} {
		b.Run(strconv.Itoa(guests), func(b *testing.B) {
			text := strings.Repeat("RESTART web-01  memory 4096 → 8192, password-7!\n", guests)
			for b.Loop() {
				r := New()
				for i := range guests {
					r.Add("password-" + strconv.Itoa(i) + "!")
				}
				if strings.Contains(r.Text(text), "password-7!") {
					b.Fatal("a password is left")
				}
			}
		})
	}
}
