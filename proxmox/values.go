package proxmox

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"
	"time"

	"pvefleet/model"
	"pvefleet/model/redact"
)

// number decodes every numeric form that Proxmox sends: quoted, fractional,
// with an exponent, or a boolean. Anything else is zero.
type number float64

func (n *number) UnmarshalJSON(data []byte) error {
	literal := string(bytes.Trim(data, `" `))
	if literal == "true" {
		*n = 1
	} else if value, err := strconv.ParseFloat(literal, 64); err == nil && value >= 0 && value < math.MaxInt64 {
		*n = number(value)
	}
	return nil
}

func (n number) size() model.Size { return model.Size(n) }

func (n number) duration() time.Duration { return time.Duration(n) * time.Second }

func (n number) time() time.Time {
	if n == 0 {
		return time.Time{}
	}
	return time.Unix(int64(n), 0)
}

// text decodes a string or a number, such as a guest that is named 2024, and
// drops control characters: guests and other users write these values.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	*t = text(redact.Printable(scalar(data)))
	return nil
}

// scalar returns a JSON string's content or a number's digits, and "" for the rest.
func scalar(data []byte) string {
	switch data[0] {
	case 'n', '[', '{':
		return ""
	case '"':
		if bytes.IndexByte(data, '\\') < 0 {
			return string(data[1 : len(data)-1])
		}
		var content string
		_ = json.Unmarshal(data, &content) // the decoder has checked the syntax already
		return content
	}
	return string(data)
}
