package diagnose

// inputRules cover the user's files and the CLI that reads them.
var inputRules = []rule{
	{
		code: "syntax-error",
		patterns: []string{`Argument or block definition required`, `Unclosed configuration block`, `Attribute redefined`,
			`Missing (?:newline after (?:argument|block definition)|item separator|attribute separator|key/value separator|expression)\b`,
			`Invalid (?:multi-line string|block definition|single-argument block definition)`,
			`Unterminated (?:template string|(?:object|tuple) constructor expression)`,
			`Invalid expression.{0,200}Expected the start of an expression`,
			`Invalid character.{0,200}(?:not used within the language|quotes are not valid)`},
		cause: "A file has a syntax error, so Terraform reads none of it.",
		fix:   "Correct it at {place}. An unclosed bracket or quote may be on an earlier line.",
	},
	{
		code:     "missing-variable",
		patterns: []string{`input variable \\?"(?P<name>[\w-]+)\\?" is not set`, `No value for required variable`},
		cause:    "A required variable has no value.",
		fix:      "Set {name} in terraform.tfvars, pass the file that sets it with --var-file, or export TF_VAR_{name}.",
	},
	{
		code:     "variable-type",
		patterns: []string{`not suitable for (?P<name>(?:module\.\S+\.)?var\.[\w-]+)`},
		cause:    "A value in {name} does not match the variable's type.",
		fix:      "The end of the error says what to correct. pvefleet check names the entry and the field.",
	},
	{
		code:     "function-in-tfvars",
		patterns: []string{`Functions may not be called here`},
		cause:    "A function such as file() is called where only plain values are allowed: in a .tfvars file, or a variable's default.",
		fix:      "At {place}, write the value itself, or put the path there and call the function in a .tf file.",
	},
	{
		code:     "own-guard",
		patterns: []string{`(?:Resource|Module output value) (?:pre|post)condition failed`, `This was checked by the validation rule`},
		cause:    "A validation or condition in this root rejected the values. Its error message has the details.",
		fix: "Change the values as that message says. pvefleet check names the guest for the common cases: " +
			"a duplicate VMID or one used elsewhere, a balloon minimum above memory, cloud-init without an address.",
	},
	{
		code:     "prevent-destroy",
		patterns: []string{`has (?:lifecycle\.)?prevent_destroy set`},
		cause:    "The plan would destroy or recreate a resource that has prevent_destroy, so nothing was planned.",
		fix:      "Undo the change that causes it (pvefleet undo). To destroy it, remove prevent_destroy from its lifecycle block first.",
	},
	{
		code:     "removed-instance",
		patterns: []string{`Resource instance keys not allowed`},
		cause:    "A removed block cannot name one instance of a for_each or count.",
		fix:      "Delete that block and run pvefleet release NAME, which moves the instance to its own address and removes that.",
	},
	{
		code:     "leftover-moved",
		patterns: []string{`Moved object still exists`},
		cause:    "A moved block's from address is declared again.",
		fix:      "If that move has been applied, delete the block at {place}. Otherwise apply it before you reuse the name.",
	},
	{
		code:     "leftover-import",
		patterns: []string{`Configuration for import target does not exist`, `Import block target does not exist`},
		cause:    "An import block names a resource that is no longer declared.",
		fix:      "Delete the import block at {place}.",
	},
	{
		code: "no-terraform",
		patterns: []string{
			`"(?:terraform|tofu)": executable file not found`, `\b(?:terraform|tofu): (?:command )?not found`,
			`command not found: (?:terraform|tofu)`,
		},
		cause: "Terraform or OpenTofu is not installed, or is not on PATH.",
		fix:   "Install one of them, or pass it with --terraform PATH. Editing and the live views work without it.",
	},
	{
		code: "needs-init",
		patterns: []string{`Inconsistent dependency lock file`, `Required plugins are not installed`, `Module not installed`,
			`Backend initialization required`, `must use (?:terraform|tofu) init -upgrade`},
		cause: "The initialized providers, modules or backend do not match the files.",
		fix:   "Run {cli} init. After a change of version constraint, add -upgrade.",
	},
	{
		code:     "provider-source",
		patterns: []string{`hashicorp/proxmox`},
		with:     `does not have a provider named|Could not retrieve the list of available versions`,
		cause:    "A module does not say where the proxmox provider comes from, so Terraform looks for hashicorp/proxmox.",
		fix:      "Add proxmox = { source = \"bpg/proxmox\" } to required_providers in each module that uses it.",
	},
	{
		code:         "registry-unreachable",
		patterns:     []string{`could not connect to registry\.\S+`, `could not query provider registry`},
		supersededBy: []string{"provider-source"},
		cause:        "The provider could not be installed, because its registry cannot be reached from this machine.",
		fix:          "Check the network and HTTPS_PROXY, or set a provider mirror in the CLI's configuration file.",
	},
	{
		code:     "cli-version",
		patterns: []string{`Unsupported (?:Terraform|OpenTofu) Core version`},
		cause:    "The root's required_version does not allow this version of the CLI.",
		fix:      "Install a version that it allows, and pass it with --terraform PATH.",
	},
	{
		code: "guard-needs-newer-cli",
		patterns: []string{`Invalid index`, `Attempt to (?:get attribute from|index) null value`,
			`Operation failed.{0,600}argument must not be null`, `Invalid function argument.{0,600}argument must not be null`},
		unless:  `ipv[46]_addresses is `,
		fixedIn: map[string]string{"terraform": "1.12", "tofu": "1.10"}, withIfUnsure: `&&|\|\|`,
		cause: "Before Terraform 1.12 and OpenTofu 1.10, both sides of && and || are evaluated. " +
			"A guard such as length(x) > 0 && x[0] fails there.",
		fix: "If there is such a guard at {place}, use Terraform 1.12 or OpenTofu 1.10 or later, and pass it with --terraform PATH. " +
			"In a file of your own, you can also write it with try() or a conditional.",
	},
	{
		code:     "needs-tofu",
		patterns: []string{`Blocks of type \\?"encryption\\?" are not expected here`},
		cause:    "The root encrypts its state, which requires OpenTofu, but Terraform was run.",
		fix:      "Install OpenTofu, and leave out --terraform and PVEFLEET_TERRAFORM or point them at tofu.",
	},
	{
		code:     "early-variable",
		patterns: []string{`Failed to request input from user for variable var\.(?P<name>[\w-]+)`},
		cause:    "OpenTofu needs {name} for the backend, the encryption or a module's source, and it has no value.",
		fix: "Pass the file that sets it with --var-file, or export TF_VAR_{name}. " +
			"Before version 1.11, OpenTofu accepts no variable file when it applies a saved plan, so export it.",
	},
	{
		code:     "variable-changed",
		patterns: []string{`Can't change variable when applying a saved plan`, `Mismatch between input and plan variable value`},
		cause:    "A variable has a different value than in the plan, so nothing was applied.",
		fix:      "Plan again. If TF_CLI_ARGS_plan or TF_CLI_ARGS_apply passes variables, use --var-file instead.",
	},
}

// stateRules cover the state and its backend.
var stateRules = []rule{
	{
		code: "remote-execution",
		patterns: []string{`Saving a generated plan is currently not supported`, `Run variables are currently not supported`,
			`The plan was made remotely`},
		cause: "The workspace uses remote execution, and a backend with remote execution cannot save a plan. " +
			"pvefleet applies only a saved plan.",
		fix: "Set the workspace's execution mode to Local. " +
			"Or keep planning and applying there: edits, checks, the live views and pvefleet review still work.",
	},
	{
		code:     "backend-changed",
		patterns: []string{`Backend configuration changed`},
		cause:    "The root was initialized for another state, as after a change of variable file or --backend-config.",
		fix: "To switch to another environment's state, run {cli} init -reconfigure with the new -var-file or -backend-config. " +
			"Use -migrate-state only to move this state: it overwrites the one in the new place.",
	},
	{
		code:     "wrong-passphrase",
		patterns: []string{`decryption failed for all provided methods`},
		cause:    "The state or plan was encrypted with a different passphrase or key.",
		fix:      "Check --var-file, TF_VAR_ variables and TF_ENCRYPTION. After a change of key, keep the old one in a fallback block.",
	},
	{
		code:     "s3-checksum",
		patterns: []string{`XAmzContentSHA256Mismatch`},
		cause: "The S3 server rejects the checksum that Terraform has sent with uploads since 1.11.2. " +
			"Reads work, so guests may have changed while the state was not saved.",
		fix: "Keep skip_s3_checksum = true, and before any other apply run:\n" +
			"export AWS_REQUEST_CHECKSUM_CALCULATION=when_required AWS_RESPONSE_CHECKSUM_VALIDATION=when_required\n{cli} state push errored.tfstate",
	},
	{
		code:         "state-not-saved",
		patterns:     []string{`Failed to persist state to backend`},
		supersededBy: []string{"s3-checksum"},
		cause:        "Guests were changed, but the new state could not be saved to the backend. The only copy is errored.tfstate in the root.",
		fix:          "Keep that file and do not apply. Once the backend works, run: {cli} state push errored.tfstate",
	},
	{
		code:     "s3-account-lookup",
		patterns: []string{`Retrieving AWS account details`},
		cause:    "The S3 backend asked AWS who the credentials belong to, which fails for the keys of any other S3 server.",
		fix: "For a server other than AWS, " +
			"set skip_requesting_account_id = true and skip_credentials_validation = true in the backend block.",
	},
	{
		code:     "state-locked",
		patterns: []string{`Error acquiring the state lock.*?Who: (?P<holder>\S+).*?Created: (?P<since>\S+ [\d:]+)\S* (?P<zone>[+-]\d{4})`},
		cause:    "{holder} has held the state's lock since {since} {zone}. That run is still active, or was killed.",
		fix:      unlockFix,
	},
	{
		code:         "state-lock-failed",
		patterns:     []string{`Error acquiring the state lock`},
		unless:       `(?i)AccessDenied|permission denied|dial tcp|NoSuchBucket|ResourceNotFound`,
		supersededBy: []string{"state-locked", "s3-checksum", "wrong-passphrase"},
		cause:        "Terraform could not lock the state. Usually another run is active, or was killed.",
		fix:          unlockFix,
	},
	{
		code:     "stale-plan",
		patterns: []string{`Saved plan is stale`},
		cause:    "The state changed after this plan was made, so nothing was applied.",
		fix:      "Plan again, and review the new plan.",
	},
}

const unlockFix = "Wait for that run. Only if you are sure it has ended, " +
	"run {cli} force-unlock {lock} and then look for guests that are missing from the state."
