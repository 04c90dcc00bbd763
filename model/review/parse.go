package review

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"pvefleet/model"
)

// MaxPlanSize is the size of the largest plan that Parse reads.
const MaxPlanSize = 512 * model.MiB

const howToMakeOne = "Create one with: terraform plan -out=tfplan && terraform show -json tfplan > plan.json"

// ErrTooLarge is the error for a plan over MaxPlanSize.
var ErrTooLarge = errors.New("it is over 512 MiB, which is too large to review. Plan a part of the fleet with -target")

// Parse reads the output of `terraform show -json` or `tofu show -json` for a saved plan.
func Parse(input io.Reader) (*Plan, error) { return parseUpTo(input, MaxPlanSize) }

// parseUpTo streams the plan: a copy of the whole would cost more in fresh memory than the review does in time.
func parseUpTo(input io.Reader, limit model.Size) (*Plan, error) {
	limited := &io.LimitedReader{R: input, N: int64(limit) + 1}
	source := &fullReader{reader: transform.NewReader(limited, unicode.BOMOverride(transform.Nop))}
	plan, mistake := decodeStream(source)
	switch {
	case limited.N == 0:
		return nil, ErrTooLarge
	case source.failure != nil:
		return nil, fmt.Errorf("it cannot be read: %w", source.failure)
	case mistake != "":
		return nil, notAPlan(mistake)
	}
	return plan, nil
}

func decodeStream(source io.Reader) (plan *Plan, mistake string) {
	document := afterSpace(source)
	start, _ := document.Peek(document.Size())
	if mistake := mistakeIn(start); mistake != "" {
		return nil, mistake
	}
	d := newDecoder(document)
	if err := d.decodePlan(); err != nil {
		return nil, describeJSONError(err)
	}
	if mistake := d.mistake(); mistake != "" {
		return nil, mistake
	}
	if more, _ := afterSpace(io.MultiReader(d.json.Buffered(), document)).Peek(1); len(more) > 0 {
		return nil, "there is more text after the plan's JSON: pass one plan at a time"
	}
	return d.finish(), ""
}

// afterSpace returns a reader that starts at the first byte which is not white space.
func afterSpace(source io.Reader) *bufio.Reader {
	reader := bufio.NewReaderSize(source, 1<<16)
	for {
		ahead, _ := reader.Peek(reader.Size())
		if skipped, _ := reader.Discard(len(ahead) - len(bytes.TrimLeft(ahead, " \t\r\n"))); skipped == 0 {
			return reader
		}
	}
}

// fullReader fills each buffer, since the JSON decoder rescans white space after every short read. It keeps the first failure.
type fullReader struct {
	reader  io.Reader
	failure error
}

func (r *fullReader) Read(buffer []byte) (count int, err error) {
	for count < len(buffer) && err == nil {
		var more int
		more, err = r.reader.Read(buffer[count:])
		count += more
	}
	if !errors.Is(err, io.EOF) {
		r.failure = cmp.Or(r.failure, err)
	}
	return count, err
}

func notAPlan(mistake string) error { return fmt.Errorf("%s. %s", mistake, howToMakeOne) }

// mistakeIn describes input that is not a JSON object.
func mistakeIn(start []byte) string {
	switch {
	case len(start) == 0:
		return "it is empty"
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return "it is a binary saved plan, not its JSON"
	case bytes.IndexByte(start[:min(len(start), 4)], 0) >= 0:
		return "it is binary, or UTF-16 with no byte order mark"
	case start[0] == '{':
		return ""
	case bytes.Contains(start, []byte(`"format_version"`)):
		return "it has other text before the JSON, as a wrapper around Terraform adds (in GitHub Actions, set terraform_wrapper: false)"
	case bytes.Contains(start, []byte("Terraform")) || bytes.Contains(start, []byte("OpenTofu")) ||
		bytes.HasPrefix(start, []byte("No changes.")):
		return "it is the text of a plan, not its JSON"
	}
	return "it is not a JSON plan"
}

// describeJSONError never quotes the document, which holds secrets.
func describeJSONError(err error) string {
	var syntax *json.SyntaxError
	var wrongType *json.UnmarshalTypeError
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "its JSON is truncated"
	case errors.As(err, &syntax):
		return "its JSON is not valid: " + syntax.Error()
	case errors.As(err, &wrongType):
		kind, _, _ := strings.Cut(wrongType.Value, " ")
		return "it is not a plan: it has a JSON " + kind + " where a plan has none"
	}
	return "it is not a plan: " + err.Error()
}

// mistake describes input that is JSON but not a plan.
func (d *decoder) mistake() string {
	isPlan := d.seen["resource_changes"] || d.seen["planned_values"] || d.seen["configuration"] || d.seen["errored"]
	major, _, _ := strings.Cut(d.formatVersion, ".")
	switch {
	case d.seen["@level"] || d.seen["@message"]:
		return "it is the event stream of `plan -json` or `apply -json`, not a plan"
	case d.seen["encrypted_data"]:
		return "it is an encrypted OpenTofu plan or state, not the JSON of a plan"
	case d.seen["lineage"] || d.seen["values"] && !isPlan:
		return "it is a state, not a plan"
	case !isPlan && d.formatVersion != "" && len(d.seen) == 1:
		return "it is an empty state, not a plan: `show -json` was run without a plan file"
	case !isPlan || d.formatVersion == "":
		return "it is JSON, but not a plan"
	case major != "0" && major != "1":
		return fmt.Sprintf("its format version is %.12q, and this pvefleet reads version 1", d.formatVersion)
	}
	return ""
}
