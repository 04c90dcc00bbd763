package model

import (
	"strings"

	"pvefleet/model/redact"
)

// ForgetFacts removes a guest's node and address from secrets that were found by name, if the guest's own key is such a
// name. In { api-token = "pve1" }, the value is a node.
func (r Resource) ForgetFacts(key string, secrets map[string]bool) {
	if !redact.IsSecretName(key) {
		return
	}
	for _, fact := range []Fact{FactNode, FactIP} {
		if value := r.Attributes[r.FactPath(fact)]; !value.Sensitive {
			bare, _, _ := strings.Cut(value.Text, "/")
			delete(secrets, value.Text)
			delete(secrets, bare)
		}
	}
}
