package words

import "regexp"

var secretSetting = regexp.MustCompile(`(?i)(pass(word|wd)?|pwd|secret|token|sig(nature)?|(access|account|api|secret)_?key)\s*=`)

// HasSecretSetting reports text such as password=x.
func HasSecretSetting(text string) bool { return secretSetting.MatchString(text) }
