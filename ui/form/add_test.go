package form

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pvefleet/model"
	"pvefleet/ui/kit/kittest"
)

func TestThreeMoreLikeThisOne(t *testing.T) {
	d := newShop(t)
	d.Run(Copy(d.session, d.fleet, d.guest("web-01")))
	d.put(countSetting, "0").Expect("1 or more")
	d.Press("backspace", "3", "down", "space")
	d.put("memory", "4G").Golden("copy")
	d.save()
	var got []string
	for _, name := range []string{"web-03", "web-04", "web-05"} {
		guest := d.guest(name)
		got = append(got, fmt.Sprint(guest.VMID, " ", guest.IP(), " ", guest.Node, " ", guest.MemoryMB))
	}
	if want := []string{"104 10.0.0.13/24 pve2 4096", "105 10.0.0.14/24 pve3 4096", "106 10.0.0.15/24 pve2 4096"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestANewNameIsCheckedAsItIsTyped(t *testing.T) {
	d := newShop(t)
	d.Run(Add(d.session, d.fleet))
	d.put(nameSetting, "web-01").Expect("already declared")
	d.Type("_").Expect("not a valid name").Press("ctrl+u").Expect("needs a name").Type("mail")
	if d.save().guest("mail").VMID == 0 {
		t.Error("mail has no VMID")
	}
}

func TestTheFirstGuestNeedsItsRequiredFields(t *testing.T) {
	d := newShop(t)
	d.write(tfvars, "vms = {}\n")
	d.reload()
	d.Run(Add(d.session, d.fleet)).Expect("required").Press("enter")
	d.put("vm_id", "150").put("address", "10.0.0.50/24")
	d.at("+disks").Press("enter").Type("30")
	if guest := d.save().guest("vm-01"); guest.VMID != 150 || guest.DiskGB() != 30 {
		t.Errorf("got %+v", guest.Spec)
	}
}

func TestBulkEditChangesEveryMarkedGuest(t *testing.T) {
	d := newShop(t)
	d.Run(Bulk(d.session, d.fleet, []model.Guest{d.guest("web-01"), d.guest("web-02")}))
	d.put("cores", "6").put("tags+", "edge").put("tags-", "web").Golden("bulk")
	d.save()
	for _, name := range []string{"web-01", "web-02"} {
		if guest := d.guest(name); guest.Cores != 6 || !slices.Equal(guest.Tags, []string{"edge"}) {
			t.Errorf("got %+v", guest.Spec)
		}
	}
}

// BenchmarkKeystroke measures the key path, which draws the form, apart from the preview that follows it.
func BenchmarkKeystroke(b *testing.B) {
	for _, size := range []int{100, 1000} {
		d := newShop(b)
		var entries strings.Builder
		for i := range size {
			fmt.Fprintf(&entries, "  web-%d = { vm_id = %d, address = \"10.0.%d.%d/16\", disks = [{ size = 20 }] }\n", i, 1000+i, i/200, 10+i%200)
		}
		d.write(tfvars, "vms = {\n"+entries.String()+"}\n")
		form := d.edit("web-7").put("memory", "4096").formScreen()
		b.Run(fmt.Sprint("key/", size), func(b *testing.B) {
			for b.Loop() {
				form.Update(kittest.Key("0"))
				form.Update(kittest.Key("backspace"))
				form.View(160, 40)
			}
		})
		b.Run(fmt.Sprint("preview/", size), func(b *testing.B) {
			for b.Loop() {
				form.evaluate(form.editor, form.draft, nil)
			}
		})
	}
}
