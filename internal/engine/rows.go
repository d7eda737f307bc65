package engine

import (
	"context"
	"fmt"
	"reflect"
	"strconv"
	"time"
)

// Row is one row as a driver hands it over: each value as text, and NULL as the empty string. Callers read it through Decode.
type Row []string

// Select runs a query, and decodes each row.
func Select[Result any](ctx context.Context, reader Querier, sql string) ([]Result, error) {
	rows, err := reader.Query(ctx, sql)
	if err != nil {
		return nil, err
	}
	results := make([]Result, len(rows))
	for i, row := range rows {
		results[i], err = Decode[Result](row)
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// SelectOne is Select for a query that always gives one row.
func SelectOne[Result any](ctx context.Context, reader Querier, sql string) (result Result, err error) {
	results, err := Select[Result](ctx, reader, sql)
	if err != nil {
		return result, err
	}
	if len(results) != 1 {
		return result, fmt.Errorf("the engine gave %d rows where one was expected", len(results))
	}
	return results[0], nil
}

// Decode reads a row into a value, or into a struct's fields in their order. A value may be text, a whole number, a boolean,
// or a time given in microseconds since 1970. NULL, which is the sum of no rows, gives the zero value. A field named _ skips
// a column, and a slice takes all the columns that are left. A value that does not parse is an error, and so is one too many or few.
func Decode[Result any](row Row) (result Result, err error) {
	rest, err := decode(reflect.ValueOf(&result).Elem(), row)
	if err == nil && len(rest) > 0 {
		err = fmt.Errorf("%d values are left over", len(rest))
	}
	if err != nil {
		return result, fmt.Errorf("the engine's answer cannot be read: %w", err)
	}
	return result, nil
}

func decode(target reflect.Value, row Row) (rest Row, err error) {
	switch {
	case target.Type() == reflect.TypeFor[Row]():
		target.Set(reflect.ValueOf(row))
		return nil, nil
	case target.Kind() == reflect.Slice:
		for len(row) > 0 && err == nil {
			target.Set(reflect.Append(target, reflect.Zero(target.Type().Elem())))
			row, err = decode(target.Index(target.Len()-1), row)
		}
		return row, err
	case target.Kind() == reflect.Struct && target.Type() != reflect.TypeFor[time.Time]():
		for i := 0; i < target.NumField() && err == nil; i++ {
			if field := target.Type().Field(i); !field.IsExported() && !field.Anonymous && field.Name != "_" {
				return nil, fmt.Errorf("the field %s cannot be set", field.Name)
			}
			row, err = decode(target.Field(i), row)
		}
		return row, err
	case len(row) == 0:
		return nil, fmt.Errorf("a %s is missing", target.Type())
	case row[0] == "" || !target.CanSet():
		return row[1:], nil
	}
	return row[1:], parseInto(target, row[0])
}

func parseInto(target reflect.Value, text string) error {
	switch target.Kind() {
	case reflect.String:
		target.SetString(text)
		return nil
	case reflect.Bool:
		value, err := strconv.ParseBool(text)
		target.SetBool(value)
		return err
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if target.CanInt() {
		target.SetInt(number)
	} else {
		target.Set(reflect.ValueOf(time.UnixMicro(number).UTC()))
	}
	return err
}
