package discover

import "slices"

// distinct joins lists of names, and keeps the first of each.
func distinct(lists ...[]string) (all []string) {
	for _, name := range slices.Concat(lists...) {
		if !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	return all
}

// except returns the names that are in none of the other lists.
func except(names []string, others ...[]string) []string {
	unwanted := slices.Concat(others...)
	return where(names, func(name string) bool { return !slices.Contains(unwanted, name) })
}

func where(names []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !wanted(name) })
}
