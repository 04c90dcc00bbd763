// Package iptext finds and replaces IP addresses in settings such as "ip=10.0.0.5/24,gw=10.0.0.1".
package iptext
