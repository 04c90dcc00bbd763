package model

import (
	"regexp"
	"strings"
)

var tokenFormat = regexp.MustCompile(`^(?:PVEAPIToken=)?([^\s:/]+@[^\s@!=]+![^\s!=]+)=([[:graph:]]+)$`)

// ParseToken splits USER@REALM!NAME=SECRET, also as it is pasted from an Authorization header.
func ParseToken(token string) (id, secret string, ok bool) {
	parts := tokenFormat.FindStringSubmatch(strings.TrimSpace(token))
	if parts == nil {
		return "", "", false
	}
	return parts[1], parts[2], true
}
