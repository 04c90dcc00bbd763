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
		code:  "image-decompression",
		signs: []string{`command '(?:zcat|gunzip|gzip|zstd|lzop|bzcat|bzip2) [^']*tmp_dwnl[^']*' failed`},
		cause: "The node could not unpack the download. It is not compressed as decompression_algorithm says, or has extra data at its end.",
		fix:   "Set the algorithm that fits the file. If it does fit, unpack the image yourself and upload it with a file resource.",
	},
	{
		code:  "download-failed",
		signs: []string{`download failed: exit code [48]\b`},
		cause: "The node could not fetch the URL: it did not reach the site, or the site answered with an error.",
		fix:   "Try the URL with wget on the node itself. Check its DNS, and the HTTP proxy under Datacenter > Options.",
	},
	{
		code:  "upload-broken",
		signs: []string{`/upload"?: .{0,120}(?:broken pipe|use of closed network connection|connection reset by peer|EOF)`},
		with:  `/storage/`,
		cause: "The node closed the connection during the upload, so its reason was lost. " +
			"It may have refused the file or the login, or a proxy may limit the size.",
		fix: "Run pvefleet doctor to check the datastore's content types and the privileges, and check the free space in /var/tmp on the node. " +
			"A download resource avoids the upload.",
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
