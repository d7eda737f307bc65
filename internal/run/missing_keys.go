package run

import (
	"context"
	"errors"

	"github.com/unreplay/unreplay/internal/missing"
)

func (c *missingCheck) compareKeys(context.Context) (missing.Found, error) {
	return missing.Found{}, errors.ErrUnsupported
}
