package diagnose

// fileRules cover downloading and uploading images and snippets.
var fileRules = []rule{
	{
		code:     "image-extension",
		patterns: []string{`invalid filename or wrong extension`, `wrong file extension`},
		cause: "The file's name does not match its content type: import accepts .qcow2, .raw, .vmdk and .ova; iso accepts .iso and .img. " +
			"Ubuntu's .img files are qcow2.",
		fix: "Keep the URL, and set a file_name with a matching extension, such as .qcow2. " +
			"If it already has one, check that this Proxmox version can download that content type.",
	},
	{
		code:     "image-unreachable",
		patterns: []string{`Could not read the file metadata from URL`, `Could not get file metadata`, `error retrieving URL metadata for`},
		unless:   `HTTP (?:401|403|59\d)|x509:|failed to perform HTTP`,
		cause:    "The node could not read the image's URL. The file may be gone, or the node may not reach that site.",
		fix:      "Try the URL from the node itself. For an image that is already downloaded, overwrite = false skips this check.",
	},
	{
		code:     "file-exists",
		patterns: []string{`File already exists in (?:a|the) datastore`, `refusing to override existing file`},
		cause:    "The datastore already has a file with that name, which this resource did not create.",
		fix: "Set overwrite_unmanaged = true on the download to replace it, or choose another file_name. " +
			"On shared storage, download it for one node only.",
	},
	{
		code:     "image-checksum",
		patterns: []string{`checksum mismatch: got '\w+' != expect`},
		cause:    "The download does not match the declared checksum. This happens when a \"current\" or \"latest\" URL points to a new image.",
		fix:      "Use a dated URL, with the checksum that its publisher lists for it.",
	},
	{
		code:     "image-decompression",
		patterns: []string{`command '(?:zcat|gunzip|gzip|zstd|lzop|bzcat|bzip2) [^']*tmp_dwnl[^']*' failed`},
		cause:    "The node could not unpack the download. Its compression does not match decompression_algorithm, or it has trailing data.",
		fix:      "Set the algorithm that matches the file. If it already matches, unpack the image yourself and upload it with a file resource.",
	},
	{
		code:     "download-failed",
		patterns: []string{`download failed: exit code [48]\b`},
		cause:    "The node could not fetch the URL: it did not reach the site, or the site returned an error.",
		fix:      "Try the URL with wget on the node itself. Check its DNS, and the HTTP proxy under Datacenter > Options.",
	},
	{
		code:     "upload-broken",
		patterns: []string{`/upload"?: .{0,120}(?:broken pipe|use of closed network connection|connection reset by peer|EOF)`},
		with:     `/storage/`,
		cause: "The node closed the connection during the upload, without reporting why. " +
			"It may have rejected the file or the login, or a proxy may limit the size.",
		fix: "Run pvefleet doctor to check the datastore's content types and the privileges, and check the free space in /var/tmp on the node. " +
			"A download resource avoids the upload.",
	},
	{
		code:     "datastore-has-no-path",
		patterns: []string{`(?i)failed to determine the datastore path`},
		cause:    "The provider uploads this file over SSH, and the datastore is not a directory on the node.",
		fix:      "Use a directory, NFS or CephFS datastore that allows this content. LVM, ZFS and RBD datastores hold only disks.",
	},
	{
		code:         "snippets-directory",
		patterns:     []string{`failed to read file from "[\w.-]+:snippets/`, `/snippets/\S+: No such file or directory`},
		with:         `failed to read file from|error transferring file`,
		supersededBy: []string{"datastore-content"},
		cause:        "The snippet was not uploaded, usually because the datastore does not allow snippets.",
		fix:          "Add snippets to its content types under Datacenter > Storage, and keep the existing ones.",
	},
}
