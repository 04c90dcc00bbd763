package starting

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"pvefleet/model"
	"pvefleet/model/diagnose"
)

var connectionRules = []rule{
	{
		Topic:   Topic{EndpointKey, "Endpoint", "the address of any node, such as https://pve1.example.com:8006/", ConnectionStep},
		suggest: func(d *draft) string { return d.Inherited.Endpoint },
		accept: func(d *draft, answer string) error {
			d.Connection.Endpoint = answer
			endpoints, err := d.Connection.Endpoints()
			if len(endpoints) > 0 {
				// The provider accepts one address, and only as a full URL.
				d.Blueprint.Endpoint = endpoints[0] + "/"
			}
			return err
		},
	},
	{
		Topic: Topic{
			TokenKey, "API token",
			"a token as user@realm!name=secret, kept in a private file that git ignores; leave it empty to use PROXMOX_VE_API_TOKEN",
			ConnectionStep,
		},
		accept: func(d *draft, answer string) error {
			if answer == "" {
				return nil
			}
			token := strings.TrimPrefix(strings.Trim(answer, `"'`), "PVEAPIToken=")
			if diagnose.PrincipalOf(model.Connection{Token: token}) == "" || strings.HasSuffix(token, "=") {
				return errors.New("a token needs its full ID and its secret, as in terraform@pve!fleet=SECRET")
			}
			d.Connection.Token, d.Blueprint.Token = token, token
			return nil
		},
	},
	{
		Topic: Topic{
			InsecureKey, "Accept any certificate", "accept any TLS certificate, such as the self-signed one of a new cluster", ConnectionStep,
		},
		choices: func(d *draft) []Choice {
			verify, accept := Choice{"no", "verify it"}, Choice{"yes", "anyone on the path could read the token"}
			if d.Inherited.Insecure {
				return []Choice{accept, verify}
			}
			return []Choice{verify, accept}
		},
		accept: func(d *draft, answer string) error {
			d.Connection.Insecure, d.Blueprint.Insecure = answer == "yes", answer == "yes"
			return nil
		},
	},
}

var bucketName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]{1,253}[A-Za-z0-9]$`)

var backendRules = []rule{
	{
		Topic: Topic{
			"s3-endpoint", "S3 server for the state",
			"the `URL` of a RadosGW or MinIO server that stores and locks the state; without one it is a local file", SettingsStep,
		},
		accept: func(d *draft, answer string) error {
			if answer == "" {
				return nil
			}
			d.Blueprint.S3 = &S3{Endpoint: strings.TrimRight(answer, "/")}
			return checkURL(answer, "https://s3.example.com:9000")
		},
	},
	{
		Topic:   Topic{"s3-bucket", "Bucket", "the `NAME` of an existing bucket on that S3 server", SettingsStep},
		when:    withBucket,
		suggest: always("terraform"),
		accept: func(d *draft, answer string) error {
			if d.Blueprint.S3.Bucket = answer; !bucketName.MatchString(answer) {
				return fmt.Errorf("%q is not a valid bucket name: write the name alone, such as terraform", answer)
			}
			return nil
		},
	},
	{
		Topic: Topic{"s3-key", "Key", "the state's `PATH` in the S3 bucket; by default PROJECT/ENVIRONMENT/terraform.tfstate", FlagOnly},
		when:  withBucket,
		accept: func(d *draft, answer string) error {
			d.Blueprint.S3.Key = strings.Trim(answer, "/")
			return nil
		},
	},
	{
		Topic: Topic{"s3-region", "Region", "the S3 server's `REGION`, if it is not us-east-1", FlagOnly},
		when:  withBucket,
		accept: func(d *draft, answer string) error {
			d.Blueprint.S3.Region = answer
			return nil
		},
	},
}

// checkURL rejects credentials in the URL, since it is written to a committed file.
func checkURL(text, example string) error {
	address, err := url.Parse(text)
	switch {
	case err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http":
		return fmt.Errorf("write it as a URL, such as %s", example)
	case address.User != nil:
		return errors.New("the URL contains a login, which would end up in git: remove it")
	}
	return nil
}
