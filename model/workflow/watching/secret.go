package watching

import (
	"strings"

	"pvefleet/model"
)

// AnswerKind is what a user has typed at the prompt for a secret.
type AnswerKind int

// A user name leads to a second question, for the password.
const (
	Unusable AnswerKind = iota
	UserName
	Secret
)

// SecretQuestion returns what to ask for. user is empty while none is known.
func SecretQuestion(user string) string {
	if user == "" {
		return "API token (USER@REALM!NAME=SECRET), or USER@REALM for a password login:"
	}
	return "Password of " + user + ", or an API token:"
}

// ClassifySecret classifies the answer to SecretQuestion. The problem text never contains the answer.
func ClassifySecret(user, answer string) (kind AnswerKind, problem string) {
	switch _, _, isToken := model.ParseToken(answer); {
	case isToken || user != "" && answer != "":
		return Secret, ""
	case strings.Contains(answer, "@") && !strings.ContainsAny(answer, "!= "):
		return UserName, ""
	case user != "":
		return Unusable, "The password is empty."
	}
	return Unusable, "That is neither a whole token nor a user name with its realm."
}
