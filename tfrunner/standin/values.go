package standin

import (
	"errors"
	"fmt"
	"strconv"
	"sync"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

// values reads a resource's attributes by dotted path. What is absent has its zero value.
type values func(path string) any

// block is a nested block, or a set of attributes, in the SDK's untyped form.
type block = map[string]any

func planned(d *schema.ResourceData) values { return d.Get }

func prior(d *schema.ResourceData) values {
	return func(path string) any {
		before, _ := d.GetChange(path)
		return before
	}
}

// shared lets resources read the values at the same time. The SDK fills a cache on a read, without a lock.
func (v values) shared() values {
	var mutex sync.Mutex
	return func(path string) any {
		mutex.Lock()
		defer mutex.Unlock()
		return v(path)
	}
}

func read[T any](v values, path string) T {
	value, _ := v(path).(T)
	return value
}

func (v values) text(path string) string { return read[string](v, path) }
func (v values) whole(path string) int   { return read[int](v, path) }
func (v values) flag(path string) bool   { return read[bool](v, path) }
func (v values) has(path string) bool    { return len(read[[]any](v, path)) > 0 }

// digits is a number as a parameter of the API.
func (v values) digits(path string) string { return strconv.Itoa(v.whole(path)) }

// bit is a boolean as a parameter of the API.
func (v values) bit(path string) string {
	if v.flag(path) {
		return "1"
	}
	return "0"
}

func (v values) texts(path string) []string {
	var list []string
	for _, element := range read[[]any](v, path) {
		text, _ := element.(string)
		list = append(list, text)
	}
	return list
}

// in narrows to the first block of a name.
func (v values) in(name string) values { return v.at(name, 0) }

func (v values) at(name string, index int) values {
	return func(path string) any { return v(fmt.Sprintf("%s.%d.%s", name, index, path)) }
}

func (v values) each(name string) []values {
	list := make([]values, len(read[[]any](v, name)))
	for i := range list {
		list[i] = v.at(name, i)
	}
	return list
}

// blockIf is a list with the one block, or an empty list.
func blockIf(present bool, content block) []block {
	if !present {
		return nil
	}
	return []block{content}
}

func record(d *schema.ResourceData, attributes block) error {
	var errs []error
	for name, value := range attributes {
		errs = append(errs, d.Set(name, value))
	}
	return errors.Join(errs...)
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}
