package run

import (
	"errors"
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const notShown = "(not shown)"

var scheme = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+]+)://`)

var errStdinOnce = fault.Inputf("standard input cannot be read again; save it to a file and name that")

// locate checks that the source exists and suits the settings. Only then may it be shown.
func (j *Job) locate() (engine.Location, error) {
	driver := j.driver()
	if driver == nil {
		return engine.Location{}, j.unknownSource()
	}
	location, err := driver.Locate(j.Origin)
	if errors.Is(err, engine.ErrUnknownSource) {
		return location, j.unknownSource()
	}
	if err != nil {
		return location, err
	}
	return location, j.checkSettingsSuit()
}

func (j *Job) checkSettingsSuit() error {
	for _, setting := range j.Settings() {
		isGiven := j.Has(setting.Name) && j.Written(setting.Name)[0] != ""
		if isGiven && setting.OnlyFor != "" && !j.driver().Takes(j.Origin.Source, setting.Name) && !j.otherTakes(setting.Name) {
			return fault.Inputf("--%s is for %s, and does not apply to this source; leave it out", setting.Name, setting.OnlyFor)
		}
	}
	return nil
}

// shownSource is the source, or what stands for one that is not understood.
func (j *Job) shownSource() string {
	if driver := j.driver(); driver != nil {
		if _, err := driver.Locate(j.Origin); !errors.Is(err, engine.ErrUnknownSource) {
			return j.Origin.Source
		}
	}
	return notShown
}

// unknownSource says what the source looks like and how to write one. It repeats nothing but a scheme.
func (j *Job) unknownSource() error {
	var forms []string
	for _, driver := range j.drivers {
		forms = append(forms, driver.About().Form)
	}
	source := j.Origin.Source
	lower := strings.ToLower(source)
	var looks string
	switch {
	case strings.TrimRight(source, "\"'`“”‘’ \t\r\n") != source || leadingQuote.MatchString(source):
		looks = "has a quote or a space at its start or end; remove that, also from any variable that it comes from"
	case strings.Contains(lower, "jdbc:"):
		looks = "looks like a JDBC URL"
	case scheme.MatchString(source):
		looks = "starts with " + scheme.FindString(source) + " and is not supported as it is written"
	case words.HasSecretSetting(source) || strings.Contains(lower, "host=") || strings.Contains(lower, "server="):
		looks = "looks like a list of connection settings"
	case strings.Contains(source, "@"):
		looks = "is no file that exists, and looks like a login with no scheme"
	default:
		looks = "is no file or folder that exists, and matches none"
	}
	return fault.Inputf("the source, which is not shown as it may hold a password, %s. Give one of: %s", looks, strings.Join(forms, "; "))
}

// leadingQuote also looks after a slash, as a configuration's folder may have been put before the source.
var leadingQuote = regexp.MustCompile("(^|[/\\\\])[\"'`“”‘’ \t\r\n\uFEFF]")
