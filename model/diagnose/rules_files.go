package diagnose

// fileRules cover what keeps an image or a snippet from its datastore.
var fileRules = []rule{
	{
		code:  "image-extension",
		signs: []string{`invalid filename or wrong extension`, `wrong file extension`},
		cause: "The file's name does not suit its content type: import takes .qcow2, .raw, .vmdk and .ova; iso takes .iso and .img. Ubuntu's .img files are qcow2.",
		fix:   "Keep the URL, and set a file_name with a fitting extension, such as .qcow2. If it has one, check that this Proxmox version can download that content type.",
	},
	{
		code:   "image-unreachable",
		signs:  []string{`Could not read the file metadata from URL`, `Could not get file metadata`},
		unless: `HTTP (?:401|403|59\d)|x509:|failed to perform HTTP`,
		cause:  "The node could not read the image's URL. The file may be gone, or the node may have no way to that site.",
		fix:    "Try the URL from the node itself. For an image that is already downloaded, overwrite = false skips this check.",
	},
	{
		code:  "file-exists",
		signs: []string{`File already exists in (?:a|the) datastore`, `refusing to override existing file`},
		cause: "The datastore has a file of that name already, which this resource did not put there.",
		fix:   "Set overwrite_unmanaged = true on the download to replace it, or choose another file_name. On shared storage, download it for one node only.",
	},
	{
		code:  "image-checksum",
		signs: []string{`checksum mismatch: got '\w+' != expect`},
		cause: "The downloaded file does not have the checksum that the files give, as when a \"current\" or \"latest\" URL has moved on.",
		fix:   "Use a dated URL, with the checksum that its publisher lists for it.",
	},
	{
		code:     "snippets-directory",
		signs:    []string{`failed to read file from "[\w.-]+:snippets/`, `/snippets/\S+: No such file or directory`},
		with:     `failed to read file from|error transferring file`,
		yieldsTo: []string{"datastore-content"},
		cause:    "The snippet did not reach its datastore, most often because that does not allow snippets.",
		fix:      "Add snippets to its content types under Datacenter > Storage, keeping those that it has.",
	},
}
