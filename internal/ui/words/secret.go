package words

import "regexp"

var secretSetting = regexp.MustCompile(`(?i)(pass(word|wd)?|pwd|secret|token|sig(nature)?|(access|account|api|secret)_?key)\s*=`)

// HasSecretSetting reports text such as password=x.
func HasSecretSetting(text string) bool { return secretSetting.MatchString(text) }

var (
	passwordInURL     = regexp.MustCompile(`(:/+[^\s:/@]*):[^\s]*@`)
	passwordNoScheme  = regexp.MustCompile(`((?:^|[\s"])[^\s:/@"]+):[^\s/@]+@`)
	passwordAsSetting = regexp.MustCompile(`(?i)((?:password|passwd|pwd)\s*=\s*)('[^']*'|\{[^}]*\}|[^\s&"]+)`)
)

// Scrub hides any password in text, for a message that may repeat an argument given in the wrong place.
func Scrub(text string) string {
	text = passwordNoScheme.ReplaceAllString(passwordInURL.ReplaceAllString(text, "$1:***@"), "$1:***@")
	return passwordAsSetting.ReplaceAllString(text, "$1***")
}
