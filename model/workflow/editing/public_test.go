package editing

import (
	"errors"
	"fmt"
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"

	"pvefleet/model"
	"pvefleet/model/workflow/editing/internal/forms"
	"pvefleet/model/workflow/editing/internal/solve"
)

// The released types must be declared in this package, so the internal ones are copied field by field.
func TestConversionsKeepEveryField(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 20 {
		value, _ := quick.Value(reflect.TypeFor[forms.Line](), random)
		line := value.Interface().(forms.Line)
		field := publicForm(forms.Form{Fields: []forms.Line{line}}).Fields[0]
		expectSameFields(t, line, field)
		expectSameFields(t, field, line)

		value, _ = quick.Value(reflect.TypeFor[AddRequest](), random)
		request := value.Interface().(AddRequest)
		expectSameFields(t, request, request.internal())
	}
}

func expectSameFields[From, To any](t *testing.T, from From, to To) {
	t.Helper()
	for _, field := range reflect.VisibleFields(reflect.TypeFor[From]()) {
		want, got := reflect.ValueOf(from).FieldByName(field.Name), reflect.ValueOf(to).FieldByName(field.Name)
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%T.%s is lost in %T", from, field.Name, to)
		}
	}
}

func TestPublicErrorKeepsTheTextAndTheChain(t *testing.T) {
	refusal := &solve.FieldError{Field: "memory", Err: &solve.SharedError{Guest: "web", Place: "local.memory"}}
	for _, internal := range []error{refusal, fmt.Errorf("guest 101: %w", refusal)} {
		err := publicError(internal)
		field, isField := errors.AsType[*FieldError](err)
		if !isField || field.Field != "memory" || err.Error() != internal.Error() || !errors.Is(err, model.ErrRefused) {
			t.Fatalf("%v became %#v", internal, err)
		}
		if shared, isShared := errors.AsType[*SharedError](field); !isShared || shared.Guest != "web" {
			t.Errorf("%v has no SharedError", err)
		}
	}
}
