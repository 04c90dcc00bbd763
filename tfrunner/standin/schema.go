package standin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

type fields = map[string]*schema.Schema

func optional[T comparable](kind schema.ValueType, fallback T) *schema.Schema {
	return &schema.Schema{Type: kind, Optional: true, Default: fallback}
}

func text(fallback string) *schema.Schema { return optional(schema.TypeString, fallback) }
func whole(fallback int) *schema.Schema   { return optional(schema.TypeInt, fallback) }
func toggle(fallback bool) *schema.Schema { return optional(schema.TypeBool, fallback) }

func secret() *schema.Schema {
	return &schema.Schema{Type: schema.TypeString, Optional: true, Sensitive: true, Default: ""}
}

func listOf(element *schema.Schema) *schema.Schema {
	return &schema.Schema{Type: schema.TypeList, Optional: true, Elem: &schema.Schema{Type: element.Type, Elem: element.Elem}}
}

func texts() *schema.Schema { return listOf(text("")) }

// blocks is a nested block that may appear up to limit times, or any number of times for 0.
func blocks(limit int, content fields) *schema.Schema {
	return &schema.Schema{Type: schema.TypeList, Optional: true, MaxItems: limit, Elem: &schema.Resource{Schema: content}}
}

// ignorable is a block that the starters name in ignore_changes and never set.
func ignorable() *schema.Schema { return blocks(0, fields{}) }

func required(s *schema.Schema) *schema.Schema {
	s.Required, s.Optional, s.Default = true, false, nil
	return s
}

// filledIn is an attribute that the cluster chooses when the root does not.
func filledIn(s *schema.Schema) *schema.Schema {
	s.Computed, s.Default = true, nil
	return s
}

func readOnly(s *schema.Schema) *schema.Schema {
	s.Optional = false
	return filledIn(s)
}

func replacing(s *schema.Schema) *schema.Schema {
	s.ForceNew = true
	return s
}

// unless suppresses the diff when same returns true.
func unless(s *schema.Schema, same func(before, after string, d *schema.ResourceData) bool) *schema.Schema {
	s.DiffSuppressFunc = func(_, before, after string, d *schema.ResourceData) bool { return same(before, after, d) }
	return s
}

func tagsField() *schema.Schema {
	return unless(texts(), func(_, _ string, d *schema.ResourceData) bool {
		return slices.Equal(slices.Sorted(slices.Values(prior(d).texts("tags"))), slices.Sorted(slices.Values(planned(d).texts("tags"))))
	})
}

func startedField() *schema.Schema {
	return unless(toggle(true), func(_, _ string, d *schema.ResourceData) bool { return planned(d).flag("template") })
}

// passwordField shows no difference once the state holds the cluster's mask.
func passwordField() *schema.Schema {
	return unless(secret(), func(before, _ string, _ *schema.ResourceData) bool {
		return before != "" && strings.Trim(before, "*") == ""
	})
}

func ipConfigField(limit int) *schema.Schema {
	family := func() *schema.Schema { return blocks(1, fields{"address": text(""), "gateway": text("")}) }
	return blocks(limit, fields{"ipv4": family(), "ipv6": family()})
}

func dnsField() *schema.Schema { return blocks(1, fields{"domain": text(""), "servers": texts()}) }

// withoutContext adapts an operation to the SDK. Like those of the real provider, it keeps running when Terraform is interrupted.
func withoutContext(operation func(*client, *schema.ResourceData) error) func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
	return func(_ context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
		return diagnostics(operation(meta.(*client), d))
	}
}

// report is an error with a summary and a detail of its own, or a warning.
type report diag.Diagnostic

func (r report) Error() string { return r.Summary }

// during names the step in which an error happened, if one did.
func during(step string, err error) error {
	if err == nil {
		return nil
	}
	return report{Severity: diag.Error, Summary: step, Detail: err.Error()}
}

// failure is an error with the real provider's exact text.
func failure(format string, args ...any) error {
	return report{Severity: diag.Error, Summary: fmt.Sprintf(format, args...)}
}

func warning(format string, args ...any) error {
	return report{Severity: diag.Warning, Summary: fmt.Sprintf(format, args...)}
}

func diagnostics(err error) diag.Diagnostics {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var all diag.Diagnostics
		for _, one := range joined.Unwrap() {
			all = append(all, diagnostics(one)...)
		}
		return all
	}
	if r, ok := errors.AsType[report](err); ok {
		return diag.Diagnostics{diag.Diagnostic(r)}
	}
	return diag.FromErr(err)
}
