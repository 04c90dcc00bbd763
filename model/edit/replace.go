package edit

import (
	"slices"
	"strings"
)

// Replace sets the node to value. In a collection it changes only the members that differ, so the others keep their layout
// and comments.
func (n *Node) Replace(value Value) ([]Splice, error) {
	if !n.sameShape(value) {
		return n.stepTowards(value)
	}
	start, err := n.excerpt()
	if err != nil {
		return nil, err
	}
	current := start
	for range 2*value.size() + 2*n.Value().size() {
		splices, err := current.stepTowards(value)
		if err != nil || len(splices) == 0 {
			return shifted(start.doc.To(current.doc), n.Start-start.Start), err
		}
		next, err := current.doc.With(splices)
		if err != nil {
			return nil, err
		}
		if current = current.In(next); current == nil {
			break
		}
	}
	return n.rewrite(value), nil
}

// excerpt returns a bracketed collection in a document of its own, which is quick to parse again at each step.
func (n *Node) excerpt() (*Node, error) {
	d := n.doc
	if n.Kind == Body || d.Syntax == YAML {
		return n, nil
	}
	head := d.indentation(n.Start)
	if d.Syntax == HCL {
		head += "value = "
	}
	alone, err := Parse(d.File, d.Syntax, []byte(head+n.Text()))
	if err != nil {
		return nil, err
	}
	alone.newline, alone.unit = d.newline, d.indentUnit(n)
	return alone.At(len(head)), nil
}

func shifted(splices []Splice, by int) []Splice {
	for i := range splices {
		splices[i].Start += by
		splices[i].End += by
	}
	return splices
}

func (v Value) size() int {
	size := 1
	for _, member := range v.Members {
		size += member.Value.size()
	}
	return size
}

func (n *Node) sameShape(value Value) bool {
	return n.Kind == List && value.Type == ListType || n.hasFields() && value.hasFields()
}

// stepTowards returns the first change that brings the node nearer to value, or none.
func (n *Node) stepTowards(value Value) ([]Splice, error) {
	switch {
	case !n.sameShape(value):
		if n.Value().Equal(value) {
			return nil, nil
		}
		return n.rewrite(value), nil
	case n.Kind == List:
		return n.stepList(value.Members)
	}
	for _, member := range value.Members {
		field := n.Field(member.Key)
		if field == nil {
			return n.Add(member.Key, member.Value)
		}
		if splices, err := field.Value.stepTowards(member.Value); err != nil || len(splices) > 0 {
			return splices, err
		}
	}
	for _, item := range n.Items {
		if _, wanted := value.Field(item.Key); !wanted {
			return item.Remove()
		}
	}
	return nil, nil
}

func (n *Node) stepList(wanted []Member) ([]Splice, error) {
	written := n.Value().Members
	holds := func(members []Member, value Value) bool {
		return slices.ContainsFunc(members, func(m Member) bool { return m.Value.Equal(value) })
	}
	for i, item := range n.Items {
		if i == len(wanted) {
			return item.Remove()
		}
		have, want := written[i].Value, wanted[i].Value
		switch {
		case have.Equal(want):
			continue
		case holds(written[i+1:], want):
			return item.Remove()
		case i > 0 && holds(wanted[i+1:], have):
			previous := n.Items[i-1]
			return n.doc.insertAfter(previous, newItem{text: n.doc.itemText(n, "", want, previous)}), nil
		}
		if splices, err := item.Value.stepTowards(want); err != nil || len(splices) > 0 {
			return splices, err
		}
	}
	if len(n.Items) < len(wanted) {
		return n.Add("", wanted[len(n.Items)].Value)
	}
	return nil, nil
}

// rewrite replaces all of the node's text.
func (n *Node) rewrite(value Value) []Splice {
	d := n.doc
	if d.Syntax == YAML {
		return n.rewriteYAML(value)
	}
	text := d.inline(value)
	if n.Owner != nil && d.startsLine(n.Owner.Start) {
		text = d.lines(d.inlineIfShort(value, d.indentUnit(n)), d.indentation(n.Start))
	}
	if d.isHeredoc(n) && value.Type == StringType && strings.Count(value.Text, "\n") == strings.Count(value.Text, d.newline) {
		if heredoc := []Splice{d.splice(n.Start, n.End, n.heredoc(value.Text))}; n.readsAs(heredoc, value) {
			return heredoc
		}
	}
	return []Splice{d.splice(n.Start, n.End, text)}
}

// heredoc writes text between the markers of the node, which is a heredoc.
func (n *Node) heredoc(text string) string {
	d := n.doc
	body, closing := d.nextLine(n.Start), d.lineStart(n.End)
	indentation := ""
	if d.hasPrefix(n.Start, "<<-") {
		indentation = d.indentation(body)
	}
	var heredoc strings.Builder
	for line := range strings.Lines(escapeTemplate.Replace(text)) {
		if strings.TrimSpace(line) != "" {
			heredoc.WriteString(indentation)
		}
		heredoc.WriteString(line)
	}
	return d.text(Span{n.Start, body}) + heredoc.String() + d.text(Span{closing, n.End})
}

// readsAs reports whether the splices give the node this value, and leave its siblings unchanged.
func (n *Node) readsAs(splices []Splice, value Value) bool {
	after, err := n.doc.With(splices)
	if err != nil {
		return false
	}
	node := n.In(after)
	return node != nil && node.Value().Equal(value) && node.End-n.End == len(after.Source)-len(n.doc.Source)
}

func (n *Node) rewriteYAML(value Value) []Splice {
	d := n.doc
	text := d.inline(value)
	if value.Type == StringType && n.Start < n.End {
		text = quoteYAML(value.Text, d.byteAt(n.Start))
	}
	if value.Type == StringType && d.byteAt(n.Start) == '|' && d.spansLines(n.Span) {
		header := "|-"
		if strings.HasSuffix(value.Text, "\n") {
			header = "|"
		}
		block := d.lines(header+"\n"+strings.TrimSuffix(value.Text, "\n"), d.indentation(d.nextLine(n.Start)))
		if splices := []Splice{d.splice(n.Start, n.End, block)}; n.readsAs(splices, value) {
			return splices
		}
	}
	switch {
	case d.byteAt(n.properties) == '!' && n.anchor == "" && n.Kind == Literal:
		// A tag would give the new value the old one's type.
		return []Splice{d.splice(n.properties, n.End, text)}
	case n.Owner != nil && n.indented && d.startsLine(n.Start):
		return []Splice{d.splice(n.Owner.assign+1, n.End, " "+text)}
	case n.Start == n.End:
		text = " " + text
	}
	return []Splice{d.splice(n.Start, n.End, text)}
}
