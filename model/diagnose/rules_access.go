package diagnose

const asRoot = "On a node, as root:\n"

// accessRules cover credentials and privileges.
var accessRules = []rule{
	{
		code:     "token-format",
		patterns: []string{`(?i)token must be in the format`},
		cause:    "The API token is malformed.",
		fix:      "Write it as user@realm!tokenid=secret. In a shell put it in single quotes, so that the ! is not expanded.",
	},
	{
		code:        "no-credentials",
		proxmoxOnly: true,
		patterns:    []string{`must provide either (?:username and password|user credentials)`},
		cause:       "The provider has no credentials.",
		fix:         "Set api_token in the provider block, or: export PROXMOX_VE_API_TOKEN='user@realm!tokenid=secret'",
	},
	{
		code: "telmate-credentials",
		patterns: []string{
			`password and API token (?:do not exist|secret both exist)`, `API TokenID username (?:should contain a !|with your password)`,
		},
		cause: "The provider needs exactly one login: a token ID and secret, or a user and password.",
		fix: `Set pm_api_token_id = "user@realm!name" with pm_api_token_secret, or pm_user with pm_password. ` +
			"PM_USER, PM_PASS and the other PM_ variables count too.",
	},
	{
		code:     "minimum-permissions",
		patterns: []string{`are not sufficient, please provide also the following permissions that are missing: \[(?P<privileges>[\w. ]+)\]`},
		unless:   `missing: \[VM\.Monitor\]`,
		cause: "Telmate's provider first checks that the user (also a token's user) has a fixed list of privileges on /. " +
			"It lacks {privileges}.",
		fix: "Set pm_minimum_permission_check = false (newer 3.0.2 releases only). " +
			"Or add the privileges to the user's role on / with pveum role modify ROLE --append 1 --privs LIST. " +
			"Proxmox VE 9 has no VM.Monitor: if that is listed, upgrade to 3.0.2-rc04 or later.",
	},
	{
		code:        "credentials-rejected",
		proxmoxOnly: true,
		patterns: []string{
			`(?i)\bHTTP 401 response`, `\(401 [^()]*\): `,
			`(?i)\b401\b.{0,20}(?:authentication fail|invalid (?:PVE )?t|no ticket|permission denied - invalid)`,
		},
		cause: "Proxmox rejected the credentials: the token or password is wrong, expired or deleted. More privileges will not help.",
		fix: "Check the ID and secret of {who}. A lost secret cannot be shown again, so create a new token: " +
			"pveum user token add USER@REALM NAME",
	},
	{
		code:     "second-factor",
		patterns: []string{`two-factor authentication is required for this account`},
		cause:    "The provider logs in with a password, and that user has a second factor.",
		fix:      "Use an API token, which needs no second factor.",
	},
	{
		code: "root-only",
		patterns: []string{
			`only allowed for root@pam`, `(?i)only (?:root|\(sensitive\)) can (?:set|modify)`, `user != root@pam`,
			`can only be set by the root account`,
		},
		cause: "Only a password login as root@pam may set this. No role grants it, and root's own tokens do not count.",
		fix:   "Remove the setting, set it in the template, or give this resource a provider alias that logs in as root@pam with a password.",
	},
	{
		code:         "permission-denied",
		patterns:     []string{`Permission check failed \((?P<path>/[\w./@!-]*), (?P<privilege>[A-Z][\w.]+)[\w.|, ]*\)`},
		supersededBy: []string{"sdn-use", "agent-privilege"},
		cause: "Proxmox accepted {who}, but it lacks {privilege} on {path}. " +
			"A token has only the privileges granted to both it and its user.",
		fix:    asRoot + "{grant}",
		grants: "{path} {privilege}",
	},
	{
		code:     "sdn-use",
		patterns: []string{`(?P<path>/sdn/zones/[\w./-]+), SDN\.Use`},
		cause:    "Since Proxmox VE 8, attaching a guest even to a plain bridge requires SDN.Use, which {who} lacks on {path}.",
		fix:      asRoot + "{grant}",
		grants:   "{path} SDN.Use",
	},
	{
		code:     "agent-privilege",
		patterns: []string{`Permission check failed \((?P<path>/vms/\d+), (?P<privilege>VM\.GuestAgent\.Audit|VM\.Monitor)[\w.|, ]*\)`},
		cause: "Reading a VM's addresses from its agent requires VM.Monitor on Proxmox VE 8 and VM.GuestAgent.Audit on 9, " +
			"and {who} lacks it on {path}.",
		fix:    asRoot + "{grant}",
		grants: "{path} {privilege}",
	},
	{
		code:     "vm-monitor-removed",
		patterns: []string{`invalid privilege 'VM\.Monitor'`, `permissions that are missing: \[VM\.Monitor\]`},
		cause:    "Proxmox VE 9 no longer has the privilege VM.Monitor.",
		fix: "Replace it with VM.GuestAgent.Audit in the role. If a provider requires VM.Monitor, upgrade that provider. " +
			"On Proxmox VE 8 you can still grant it.",
	},
	{
		code:     "guest-agent-privilege-unknown",
		patterns: []string{`invalid privilege 'VM\.GuestAgent\.\w+'`},
		cause:    "The VM.GuestAgent privileges exist only since Proxmox VE 9.",
		fix:      "On Proxmox VE 8, replace them with VM.Monitor in the role.",
	},
	{
		code:         "download-privilege",
		patterns:     []string{`Permission check failed`},
		with:         `Could not get file metadata|query-url-metadata|URL metadata|download-url|download file by URL`,
		supersededBy: []string{"permission-denied"},
		cause: "Downloading a URL on a node requires Sys.AccessNetwork, which even PVEAdmin lacks, " +
			"and Datastore.AllocateTemplate on the datastore.",
		fix:    asRoot + "{grant}",
		grants: "/ Sys.AccessNetwork Datastore.AllocateTemplate",
	},
	{
		code:         "permission-unnamed",
		proxmoxOnly:  true,
		patterns:     []string{`Permission check failed`},
		supersededBy: []string{"permission-denied", "sdn-use", "agent-privilege", "download-privilege", "root-only"},
		cause:        "Proxmox accepted {who}, but it lacks a privilege that the error does not name.",
		fix:          "To compare its privileges with what this root needs, run: pvefleet doctor",
	},
	{
		code: "token-without-rights",
		patterns: []string{
			`check privilege separation of api token`, `does not exist or has insufficient permissions on proxmox`,
			`cannot find provided user \S+ on proxmox`,
		},
		cause: "The token logs in, but cannot list users, which Telmate's provider checks first. A new token has no privileges.",
		fix: "Grant a role with Sys.Audit on / to the token itself. pvefleet doctor prints the commands. " +
			"If it already has one, upgrade the provider.",
	},
	{
		code:     "guest-not-visible",
		patterns: []string{`Root (?:object|resource) was present, but now absent`},
		with:     `proxmox_(?:virtual_environment_(?:vm|container)|vm_qemu|lxc|lxc_guest)\.`,
		cause: "The provider could not find the guest in the cluster's list right after writing it. " +
			"The list omits guests that the token cannot see, so check VM.Audit first.",
		fix: "Do not apply a plan that creates existing guests. Run pvefleet doctor; if VM.Audit is missing, then on a node, as root:\n" +
			"{grant}",
		grants: "/vms VM.Audit",
	},
	{
		code:        "ssh-login",
		proxmoxOnly: true,
		patterns:    []string{`unable to authenticate user \\?"(?P<user>[^"\\]*)\\?" over SSH`, `attempted methods \[none[^]]*\]`},
		unless:      `provisioner|Failed to download module`,
		cause: "The API cannot upload snippets, so the provider uses SSH, and the node rejected that login. " +
			"The provider ignores ~/.ssh/config, and has no password when it uses a token.",
		fix: "Add an ssh block to the provider, with a username and either agent = true or a private_key. " +
			"Check with ssh-add -L that the agent has a key that the node accepts.",
	},
	{
		code:         "ssh-unreachable",
		proxmoxOnly:  true,
		patterns:     []string{`failed to dial \S+:\d+`, `failed to determine the IP address of node`},
		supersededBy: []string{"ssh-login", "ssh-host-key"},
		cause: "The provider could not reach the node over SSH to upload a file. " +
			"It picks an address from the node's interfaces, which may be on another network.",
		fix: "In the provider's ssh block, add a node block for each node, with its name and an address that this machine can reach.",
	},
	{
		code:        "ssh-host-key",
		proxmoxOnly: true,
		patterns:    []string{`REMOTE HOST IDENTIFICATION HAS CHANGED for host`, `knownhosts: key mismatch`},
		cause:       "The node's SSH host key differs from the one in ~/.ssh/known_hosts, for example after a reinstall.",
		fix:         "Verify that the new key belongs to the node, then remove the old one: ssh-keygen -R ADDRESS",
	},
	{
		code:         "ssh-sudo",
		patterns:     []string{`ipcc_send_rec\[\d\] failed`, `\b(?:pvesm|qm): command not found`},
		with:         `creating custom disk|proxmox_virtual_environment_`,
		supersededBy: []string{"ssh-rights"},
		cause:        "To import a disk by file_id, the provider runs pvesm and qm over SSH, and the SSH user cannot run them as root.",
		fix: "Log in as root, or install sudo on the node and allow /usr/sbin/pvesm and /usr/sbin/qm without a password. " +
			"import_from needs no SSH.",
	},
	{
		code:         "ssh-agent-missing",
		patterns:     []string{`failed connecting to SSH (?:agent|auth) socket`},
		supersededBy: []string{"ssh-login"},
		cause:        "The provider's ssh block uses an SSH agent, but none is running at SSH_AUTH_SOCK.",
		fix:          "Start ssh-agent and add the key with ssh-add, or set agent = false and a private_key.",
	},
	{
		code: "ssh-rights",
		patterns: []string{
			`the SSH user '[^']*' does not have required permissions`, `error transferring file:.{0,200}(?:sudo: |[Pp]ermission denied)`,
			`failed to create (?:file|directory) \S*/snippets\S*: permission denied`,
		},
		cause: "The provider logged in to the node over SSH, but that user cannot write to the datastore's snippets directory. " +
			"Proxmox roles do not apply to SSH.",
		fix: "Log in as root, or give the user write access to that directory: " +
			"directly, or with passwordless sudo for /usr/bin/tee on that path.",
	},
}

// connectionRules cover connections to the API and between nodes.
var connectionRules = []rule{
	{
		code:        "certificate-untrusted",
		proxmoxOnly: true,
		patterns:    []string{`x509: certificate signed by unknown authority`, `x509: .{1,80} certificate is not trusted`},
		unless:      fetchesFile,
		cause:       "The cluster's certificate is signed by a CA that this machine does not trust, usually the cluster's own.",
		fix: "Copy /etc/pve/pve-root-ca.pem from a node. " +
			"Pass it to pvefleet with --ca-file, and to the provider with SSL_CERT_FILE (Linux) or the system's trust store. " +
			"insecure = true also works, but exposes the token to interception.",
	},
	{
		code:        "certificate-name",
		proxmoxOnly: true,
		patterns:    []string{`x509: certificate is valid for (?P<names>.+?), not \S+`, `x509: cannot validate certificate for`},
		unless:      fetchesFile,
		cause:       "The cluster's certificate does not cover the name in the endpoint.",
		fix:         "In the endpoint, use a name or address that the certificate lists.",
	},
	{
		code:        "certificate-expired",
		proxmoxOnly: true,
		patterns:    []string{`x509: certificate has expired or is not yet valid`},
		unless:      fetchesFile,
		cause:       "The cluster's certificate has expired, or this machine's clock is wrong.",
		fix:         "Check the clock. To renew the cluster's own certificates, run on a node: pvecm updatecerts --force",
	},
	{
		code: "cluster-unreachable",
		patterns: []string{
			`dial tcp.{0,120}?(?:connection refused|no route to host|i/o timeout|network is unreachable|no such host|server misbehaving)`,
			`Client\.Timeout exceeded`, `TLS handshake timeout`,
		},
		with:         `/api2/json|failed to perform HTTP|:8006\b`,
		supersededBy: []string{"ssh-unreachable"},
		cause:        "Nothing answers at the cluster's endpoint.",
		fix: "Check the endpoint's name and port (usually https://HOST:8006/), the VPN and the firewall. " +
			"You can still edit with --offline.",
	},
	{
		code: "endpoint-path",
		patterns: []string{`no such file '/(?:cluster|nodes|access|version|json|api2)\b`, `"http://[^"\s]+:8006/[^"]*": EOF`,
			`you must specify an endpoint for the Proxmox`},
		cause: "The provider's URL is missing, or has the wrong scheme or path.",
		fix:   endpointFix,
	},
	{
		code:        "tls-version",
		proxmoxOnly: true,
		patterns:    []string{`tls: protocol version not supported`},
		cause:       "The provider requires TLS 1.3, but the endpoint, or a proxy in front of it, supports only older versions.",
		fix:         "Enable TLS 1.3 there, or set min_tls = \"1.2\" in the provider block.",
	},
	{
		code: "node-name",
		patterns: []string{`no such cluster node '(?P<name>[^']+)'`, `hostname lookup '(?P<name>[^']+)' failed`,
			`Method '\w+ /nodes/(?P<name>https?://[^/']+)[^']*' not implemented`},
		cause: "The cluster has no node named {name}.",
		fix:   nodeNameFix + " A clone created before the failure may remain on the template's node, outside the state.",
	},
	{
		code:     "node-name-relay",
		patterns: []string{`\b596\b.{0,160}certificate verify failed`},
		cause: "This usually means a wrong node name, not a bad certificate: " +
			"the API forwarded the request to a name that does not exactly match the node's. insecure = true does not help.",
		fix: nodeNameFix + " Only if the name is correct, renew the nodes' certificates: pvecm updatecerts",
	},
	{
		code: "node-down",
		patterns: []string{
			`(?:HTTP|status|code) 595\b`, `\b595 (?:No route to host|Connection|Errors during connection)`, `node "[^"]+" is not available - `,
		},
		cause: "The API node could not reach another node, which is probably down. The credentials are fine.",
		fix: "Bring that node back (pvecm status shows which), or plan with --target for guests on other nodes. " +
			"Never remove its guests from the state.",
	},
	{
		code:     "no-quorum",
		patterns: []string{`cluster not ready - no quorum`, `no quorum!`},
		cause:    "The cluster has lost quorum, so even healthy nodes reject every change.",
		fix:      "Bring back enough nodes for a majority; pvecm status shows the votes.",
	},
	{
		code: "relay-failed",
		patterns: []string{
			`HTTP 599 response`, `\b599 Too many redirections`, `\b596 (?:response - Reason: )?(?:Connection timed out|Broken pipe)`,
		},
		cause: "A request between two nodes failed, which is usually temporary. A guest that was being created may be complete but tainted.",
		fix: "Check the guest before the next apply. If it is complete, run: {cli} untaint {address}\n" +
			"The frequent 599 under parallel requests is fixed in libpve-http-server-perl 5.1.2: update the nodes.",
	},
	{
		code:     "proxy-failed",
		patterns: []string{`received an HTTP (?P<status>413|50[234]|52\d) response`},
		cause: "HTTP {status} usually comes from a proxy in front of the cluster, which limits the size or the time of a request. " +
			"The task may still be running.",
		fix: "Point the provider at a node itself (https://HOST:8006/), or raise the proxy's limits. Look for a partly created guest.",
	},
	{
		code:        "not-the-api",
		proxmoxOnly: true,
		patterns:    []string{`invalid character '<' looking for beginning of value`},
		with:        `proxmox|/api2/`,
		cause:       "The endpoint answered with a web page, not with the API. Its path is wrong, or a proxy shows its login page.",
		fix:         endpointFix,
	},
	{
		code:         "reply-shape",
		proxmoxOnly:  true,
		patterns:     []string{`json: cannot unmarshal`, `interface conversion: interface \{\} is`, `unexpected end of JSON input`},
		supersededBy: []string{"provider-too-old", "provider-crashed-on-list"},
		unless:       `(?i)state file|load(?:ing)? (?:the )?state|tfstate|tfvars|jsondecode|plan file|modules? manifest`,
		cause:        "The cluster sent a response that {provider} cannot parse.",
		fix:          "Upgrade to a newer 64-bit build of the provider: raise its version constraint, then run: {cli} init -upgrade",
	},
}

const (
	endpointFix = `Write endpoint = "https://HOST:8006/" for bpg, or pm_api_url = "https://HOST:8006/api2/json" for Telmate.`
	nodeNameFix = "Spell node_name exactly as pvefleet status shows it, in the same case and with no domain."
	// fetchesFile matches the provider's request for a file's source URL, which is not a request to the cluster.
	fetchesFile = `failed to (?:HEAD|GET) the URL`
)
