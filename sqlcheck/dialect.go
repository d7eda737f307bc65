package sqlcheck

import gsql "github.com/goccy/go-googlesql"

// features are those that BigQuery documents. The library's maximum set adds much that BigQuery
// refuses, such as comparing JSON and arrays. A missing feature shows as a refusal of valid SQL.
var features = []gsql.LanguageFeature{
	// Types.
	gsql.LanguageFeatureFeatureBignumericType,
	gsql.LanguageFeatureFeatureCivilTime,
	gsql.LanguageFeatureFeatureDecimalAlias,
	gsql.LanguageFeatureFeatureGeography,
	gsql.LanguageFeatureFeatureIntervalType,
	gsql.LanguageFeatureFeatureJsonType,
	gsql.LanguageFeatureFeatureNumericType,
	gsql.LanguageFeatureFeatureParameterizedTypes,
	gsql.LanguageFeatureFeatureRangeType,

	// Collation.
	gsql.LanguageFeatureFeatureAnnotationFramework,
	gsql.LanguageFeatureFeatureCollationSupport,

	// Queries.
	gsql.LanguageFeatureFeatureAllowDashesInTableName,
	gsql.LanguageFeatureFeatureAnalyticFunctions,
	gsql.LanguageFeatureFeatureForSystemTimeAsOf,
	gsql.LanguageFeatureFeatureGroupByArray,
	gsql.LanguageFeatureFeatureGroupByStruct,
	gsql.LanguageFeatureFeatureIsDistinct,
	gsql.LanguageFeatureFeatureNullsFirstLastInOrderBy,
	gsql.LanguageFeatureFeatureQualify,
	gsql.LanguageFeatureFeatureSelectStarExceptReplace,
	gsql.LanguageFeatureFeatureWithOnSubquery,

	// Functions.
	gsql.LanguageFeatureFeatureAdditionalStringFunctions,
	gsql.LanguageFeatureFeatureAllowRegexpExtractOptionals,
	gsql.LanguageFeatureFeatureDateArithmetics,
	gsql.LanguageFeatureFeatureDateTimeConstructors,
	gsql.LanguageFeatureFeatureExtendedDateTimeSignatures,
	gsql.LanguageFeatureFeatureFormatInCast,
	gsql.LanguageFeatureFeatureJsonArrayFunctions,
	gsql.LanguageFeatureFeatureJsonValueExtractionFunctions,
	gsql.LanguageFeatureFeatureLimitInAggregate,
	gsql.LanguageFeatureFeatureNamedArguments,
	gsql.LanguageFeatureFeatureNullHandlingModifierInAggregate,
	gsql.LanguageFeatureFeatureNullHandlingModifierInAnalytic,
	gsql.LanguageFeatureFeatureOrderByInAggregate,
	gsql.LanguageFeatureFeatureSafeFunctionCall,
	gsql.LanguageFeatureFeatureWeekWithWeekday,

	// Statements.
	gsql.LanguageFeatureFeatureCreateTableFieldAnnotations,
	gsql.LanguageFeatureFeatureCreateTableNotNull,
	gsql.LanguageFeatureFeatureOmitInsertColumnList,
}

// statements are the kinds whose effect on a script this package follows. A view is checked, but cannot then be read.
var statements = []gsql.ResolvedNodeKind{
	gsql.ResolvedNodeKindResolvedAlterTableStmt,
	gsql.ResolvedNodeKindResolvedAssertStmt,
	gsql.ResolvedNodeKindResolvedBeginStmt,
	gsql.ResolvedNodeKindResolvedCommitStmt,
	gsql.ResolvedNodeKindResolvedCreateTableAsSelectStmt,
	gsql.ResolvedNodeKindResolvedCreateTableStmt,
	gsql.ResolvedNodeKindResolvedCreateViewStmt,
	gsql.ResolvedNodeKindResolvedDeleteStmt,
	gsql.ResolvedNodeKindResolvedDropStmt,
	gsql.ResolvedNodeKindResolvedInsertStmt,
	gsql.ResolvedNodeKindResolvedMergeStmt,
	gsql.ResolvedNodeKindResolvedQueryStmt,
}

// frontEnd is the analyzer, set up for BigQuery's dialect.
type frontEnd struct {
	options  *gsql.AnalyzerOptions
	types    *gsql.TypeFactory
	builtins *gsql.SimpleCatalog
}

func newFrontEnd() *frontEnd {
	do(gsql.Init())
	language := must(gsql.NewLanguageOptions())
	do(language.SetProductMode(gsql.ProductModeProductExternal))
	do(language.EnableReservableKeyword("QUALIFY", true))
	for _, feature := range features {
		do(language.EnableLanguageFeature(feature))
	}
	do(language.SetSupportedStatementKinds(statements))

	types := must(gsql.NewTypeFactory())
	integer := must(types.GetInt64())
	builtins := must(gsql.NewSimpleCatalog("builtins", types))
	do(builtins.AddBuiltinFunctionsAndTypes(&gsql.BuiltinFunctionOptions{LanguageOptions: language}))
	// These aliases are BigQuery's own, not GoogleSQL's.
	for _, alias := range []string{"INT", "SMALLINT", "INTEGER", "BIGINT", "TINYINT", "BYTEINT"} {
		do(builtins.AddType(alias, integer))
	}

	options := must(gsql.NewAnalyzerOptions(language))
	do(options.SetErrorMessageMode(gsql.ErrorMessageModeErrorMessageOneLine))
	do(options.AddSystemVariable([]string{"row_count"}, integer))
	return &frontEnd{options: options, types: types, builtins: builtins}
}
