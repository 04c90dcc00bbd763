package form

import (
	"slices"
	"strconv"
	"strings"

	"pvefleet/model/attrpath"
	"pvefleet/model/workflow/editing"
)

// draft is what has been typed into a form.
type draft struct {
	// shape adds and removes elements. It comes first, so the paths in values are those on the screen.
	shape  []editing.Assignment
	values []editing.Assignment
}

func (d draft) empty() bool { return len(d.shape)+len(d.values) == 0 }

func (d draft) clone() draft { return draft{slices.Clone(d.shape), slices.Clone(d.values)} }

func (d draft) find(path string) (editing.Assignment, bool) {
	at := slices.IndexFunc(d.values, func(a editing.Assignment) bool { return a.Field == path })
	if at < 0 {
		return editing.Assignment{}, false
	}
	return d.values[at], true
}

func (d *draft) put(assignment editing.Assignment) {
	d.revert(assignment.Field)
	d.values = append(d.values, assignment)
}

func (d *draft) revert(path string) {
	d.values = slices.DeleteFunc(d.values, func(a editing.Assignment) bool { return a.Field == path })
}

func (d draft) shaped(assignment editing.Assignment) draft {
	next := d.clone()
	next.shape = append(next.shape, assignment)
	return next
}

// remove deletes an element. What was typed into the later elements of its list moves up with them.
func (d *draft) remove(element string, inList bool) {
	d.shape = append(d.shape, editing.Assignment{Field: element, Operation: editing.Unset})
	d.values = slices.DeleteFunc(d.values, func(a editing.Assignment) bool { return attrpath.Within(a.Field, element) })
	if !inList {
		return
	}
	list := element[:strings.LastIndexByte(element, '.')+1]
	removed, _ := strconv.Atoi(element[len(list):])
	for i, value := range d.values {
		rest, sibling := strings.CutPrefix(value.Field, list)
		head, _, _ := strings.Cut(rest, ".")
		if index, err := strconv.Atoi(head); sibling && err == nil && index > removed {
			d.values[i].Field = list + strconv.Itoa(index-1) + rest[len(head):]
		}
	}
}

// assignments returns the field changes, in the order in which they are applied.
func (d draft) assignments() []editing.Assignment {
	return slices.DeleteFunc(slices.Concat(d.shape, d.values), func(a editing.Assignment) bool { return isSetting(a.Field) })
}
