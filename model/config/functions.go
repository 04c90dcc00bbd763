package config

import (
	"crypto"
	_ "crypto/md5"  // Registers the hashes behind Terraform's functions.
	_ "crypto/sha1" // The same.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/hashicorp/go-cty-funcs/cidr"
	"github.com/hashicorp/go-cty-funcs/encoding"
	"github.com/hashicorp/go-cty-funcs/filesystem"
	"github.com/hashicorp/go-cty-funcs/uuid"
	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// builtins contains the supported functions, besides try and can. A test compares each with the real CLI.
var builtins map[string]builtin

// The table is filled in init to avoid an initialization cycle through templatefile.
func init() {
	builtins = map[string]builtin{
		"abs":      computing(stdlib.AbsoluteFunc),
		"ceil":     computing(stdlib.CeilFunc),
		"floor":    computing(stdlib.FloorFunc),
		"log":      computing(stdlib.LogFunc),
		"max":      computing(stdlib.MaxFunc),
		"min":      computing(stdlib.MinFunc),
		"parseint": computing(stdlib.ParseIntFunc),
		"pow":      computing(stdlib.PowFunc),
		"signum":   computing(stdlib.SignumFunc),
		"sum":      withKnownArgs(1, 1, sum),

		"chomp":       computing(stdlib.ChompFunc),
		"endswith":    stringTest(strings.HasSuffix),
		"format":      computing(stdlib.FormatFunc),
		"formatlist":  computing(stdlib.FormatListFunc),
		"indent":      computing(stdlib.IndentFunc),
		"join":        computing(stdlib.JoinFunc),
		"lower":       computing(stdlib.LowerFunc),
		"regex":       computing(stdlib.RegexFunc),
		"regexall":    computing(stdlib.RegexAllFunc),
		"replace":     withStringArgs(3, replace),
		"split":       computing(stdlib.SplitFunc),
		"startswith":  stringTest(strings.HasPrefix),
		"strcontains": stringTest(strings.Contains),
		"strrev":      computing(stdlib.ReverseFunc),
		"substr":      computing(stdlib.SubstrFunc),
		"title":       computing(stdlib.TitleFunc),
		"trim":        computing(stdlib.TrimFunc),
		"trimprefix":  computing(stdlib.TrimPrefixFunc),
		"trimspace":   computing(stdlib.TrimSpaceFunc),
		"trimsuffix":  computing(stdlib.TrimSuffixFunc),
		"upper":       computing(stdlib.UpperFunc),

		"alltrue":         allOrAny(cty.False),
		"anytrue":         allOrAny(cty.True),
		"chunklist":       rearranging(stdlib.ChunklistFunc),
		"coalesce":        {1, -1, coalesce},
		"coalescelist":    {1, -1, coalesceList},
		"compact":         rearranging(stdlib.CompactFunc),
		"concat":          withKnownArgs(1, -1, concat),
		"contains":        withKnownArgs(2, 2, contains),
		"distinct":        withKnownArgs(1, 1, distinct),
		"element":         withKnownArgs(2, 2, element),
		"flatten":         withKnownArgs(1, 1, flatten),
		"index":           withKnownArgs(2, 2, indexOf),
		"keys":            withKnownArgs(1, 1, keys),
		"length":          withKnownArgs(1, 1, length),
		"lookup":          {2, 3, lookup},
		"matchkeys":       withKnownArgs(3, 3, matchKeys),
		"merge":           withKnownArgs(0, -1, merge),
		"one":             withKnownArgs(1, 1, one),
		"range":           computing(stdlib.RangeFunc),
		"reverse":         rearranging(stdlib.ReverseListFunc),
		"setintersection": rearranging(stdlib.SetIntersectionFunc),
		"setproduct":      {0, -1, setProduct},
		"setsubtract":     rearranging(stdlib.SetSubtractFunc),
		"setunion":        rearranging(stdlib.SetUnionFunc),
		"slice":           rearranging(stdlib.SliceFunc),
		"sort":            {1, 1, sortStrings},
		"transpose":       withKnownArgs(1, 1, transpose),
		"values":          withKnownArgs(1, 1, values),
		"zipmap":          withKnownArgs(2, 2, zipMap),

		"base64decode": withStringArgs(1, base64Decode),
		"base64encode": computing(encoding.Base64EncodeFunc),
		"csvdecode":    computing(stdlib.CSVDecodeFunc),
		"jsondecode":   decoding(jsonData),
		"jsonencode":   computing(stdlib.JSONEncodeFunc),
		"urlencode":    computing(encoding.URLEncodeFunc),
		"yamldecode":   decoding(yamlData),
		"yamlencode":   computing(ctyyaml.YAMLEncodeFunc),

		"abspath":        withStringArgs(1, absolutePath),
		"basename":       computing(filesystem.BasenameFunc),
		"dirname":        computing(filesystem.DirnameFunc),
		"file":           withKnownArgs(1, 1, fileText),
		"filebase64":     ofFile(base64.StdEncoding.EncodeToString),
		"fileexists":     withStringArgs(1, fileExists),
		"fileset":        withStringArgs(2, matchingFiles),
		"pathexpand":     withStringArgs(1, expandPath),
		"templatefile":   withKnownArgs(2, 2, templateFile),
		"templatestring": withKnownArgs(2, 2, templateString),

		"formatdate": computing(stdlib.FormatDateFunc),
		"timeadd":    computing(stdlib.TimeAddFunc),
		"timecmp":    withStringArgs(2, compareTimes),

		"base64sha256":     ofText(digest(crypto.SHA256, base64.StdEncoding.EncodeToString)),
		"base64sha512":     ofText(digest(crypto.SHA512, base64.StdEncoding.EncodeToString)),
		"filebase64sha256": ofFile(digest(crypto.SHA256, base64.StdEncoding.EncodeToString)),
		"filebase64sha512": ofFile(digest(crypto.SHA512, base64.StdEncoding.EncodeToString)),
		"filemd5":          ofFile(digest(crypto.MD5, hex.EncodeToString)),
		"filesha1":         ofFile(digest(crypto.SHA1, hex.EncodeToString)),
		"filesha256":       ofFile(digest(crypto.SHA256, hex.EncodeToString)),
		"filesha512":       ofFile(digest(crypto.SHA512, hex.EncodeToString)),
		"md5":              ofText(digest(crypto.MD5, hex.EncodeToString)),
		"sha1":             ofText(digest(crypto.SHA1, hex.EncodeToString)),
		"sha256":           ofText(digest(crypto.SHA256, hex.EncodeToString)),
		"sha512":           ofText(digest(crypto.SHA512, hex.EncodeToString)),
		"uuidv5":           computing(uuid.V5Func),

		"cidrhost":    withLeadingZeros(computing(cidr.HostFunc)),
		"cidrnetmask": withLeadingZeros(withStringArgs(1, netmask)),
		"cidrsubnet":  withLeadingZeros(computing(cidr.SubnetFunc)),
		"cidrsubnets": withLeadingZeros(computing(cidr.SubnetsFunc)),

		"issensitive":  withKnownArgs(1, 1, isSensitiveValue),
		"nonsensitive": {1, 1, nonSensitive},
		"sensitive":    {1, 1, sensitive},
		"tobool":       converting(cty.Bool),
		"tolist":       converting(cty.List(cty.DynamicPseudoType)),
		"tomap":        converting(cty.Map(cty.DynamicPseudoType)),
		"tonumber":     converting(cty.Number),
		"toset":        converting(cty.Set(cty.DynamicPseudoType)),
		"tostring":     converting(cty.String),
	}
}

func converting(constraint cty.Type) builtin {
	return builtin{1, 1, func(_ scope, arguments []*value) (*value, error) { return retype(arguments[0], constraint) }}
}

func sensitive(s scope, arguments []*value) (*value, error) {
	v := arguments[0].withSecrecy(true)
	s.learnSecrets("", v)
	return v, nil
}

func nonSensitive(_ scope, arguments []*value) (*value, error) {
	return arguments[0].withSecrecy(false), nil
}

func isSensitiveValue(_ scope, arguments []*value) (*value, error) {
	return computed(cty.BoolVal(arguments[0].secret), arguments...).withSecrecy(false), nil
}
