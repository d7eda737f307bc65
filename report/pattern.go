package report

import "github.com/unreplay/unreplay/audit"

// patternSentences tell an incident's pattern, and then each of its parts.
func patternSentences(i audit.Incident) (sentences []string) {
	if i.Pattern == nil {
		return nil
	}
	for _, pattern := range append([]audit.Pattern{*i.Pattern}, i.Pattern.Parts...) {
		sentences = append(sentences, pattern.Sentence)
	}
	return sentences
}

// withPattern adds what the rows show to what the history did not.
func withPattern(text string, i audit.Incident) string {
	if i.Pattern == nil {
		return text
	}
	return text + " " + i.Pattern.Sentence
}
