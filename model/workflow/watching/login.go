package watching

import (
	"cmp"
	"fmt"
	"regexp"

	"pvefleet/model"
	"pvefleet/model/guestip"
)

// plainUser matches names that cannot be read as an ssh option, an ssh_config token or a template.
var plainUser = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.@-]*$`)

const whyUnlisted = "it is not created yet, or the credentials may not see it"

// Login is where, and as whom, to connect to a guest.
type Login struct {
	IP string
	// User is empty when the guest's settings name none.
	User string
	// Assumed is set if the guest cannot be queried, and IP is the static address from its settings.
	Assumed bool
}

// LoginOf returns how to log in to a guest: as user if that is given, else as
// the cloud-init user, or as root in a container. The configuration may be nil.
func LoginOf(member model.Member, config model.GuestConfig, address model.Address, user string) (Login, error) {
	ip, assumed, err := Reach(member, config, address)
	if err != nil {
		return Login{}, err
	}
	user = cmp.Or(user, userOf(member, config))
	if user != "" && !plainUser.MatchString(user) {
		fix := fmt.Sprintf("name the user with `pvefleet ssh %d --user NAME`", member.VMID())
		return Login{}, fmt.Errorf("%q is not a plain user name, so it is not passed to ssh: %s", user, fix)
	}
	return Login{IP: ip, User: user, Assumed: assumed}, nil
}

// Reach returns the address to connect to. If a running guest cannot be queried,
// it uses the static address in the guest's live settings.
func Reach(member model.Member, config model.GuestConfig, address model.Address) (ip string, assumed bool, err error) {
	name := member.Label()
	if member.Live == nil {
		return "", false, fmt.Errorf("the cluster does not list %s: %s", name, whyUnlisted)
	}
	switch address.State {
	case model.AddressOK:
		return address.IP, false, nil
	case model.AddressAgentOff, model.AddressAgentSilent, model.AddressNoPermission:
		// A network snippet overrides the address settings.
		replaced := model.Properties(config["cicustom"])["network"] != ""
		fixed, ok := guestip.Fixed(config.Spec(*member.Live).IP())
		if ok && !replaced && member.Live.Running() && fixed.Addr().IsGlobalUnicast() {
			return fixed.Addr().String(), true, nil
		}
	}
	return "", false, fmt.Errorf("%s has no address: %s", name, address.Why())
}

func userOf(member model.Member, config model.GuestConfig) string {
	if member.Kind() == model.KindLXC {
		return "root"
	}
	if config["ciuser"] == "" && member.Declared != nil {
		return member.Declared.User
	}
	return config["ciuser"]
}
