package objects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/unreplay/unreplay/internal/fault"
)

const (
	s3Login      = "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or run aws sso login"
	regionHeader = "X-Amz-Bucket-Region"
)

type s3Bucket struct {
	name   *string
	client *s3.Client
	bucket *blob.Bucket
}

func openS3(ctx context.Context, settings S3Settings, name string) (service, error) {
	loaded, err := loadAWS(ctx, settings)
	if err != nil {
		return nil, err
	}
	// The uploader logs a refused upload itself, besides returning the error. Nothing of ours writes to that log.
	log.SetOutput(io.Discard)
	client := s3.NewFromConfig(loaded, func(options *s3.Options) {
		if settings.Endpoint != "" {
			options.BaseEndpoint = &settings.Endpoint
		}
		options.UsePathStyle = options.BaseEndpoint != nil && !settings.VirtualHosts
		if options.BaseEndpoint != nil {
			// Many other stores do not know the checksums that AWS's client adds unasked.
			options.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
		}
	})
	if region := regionOf(ctx, client, name); region != "" {
		client = s3.New(client.Options(), func(options *s3.Options) { options.Region = region })
	}
	checksums := client.Options().RequestChecksumCalculation
	bucket, err := s3blob.OpenBucket(ctx, client, name, &s3blob.Options{RequestChecksumCalculation: checksums})
	return s3Bucket{&name, client, bucket}, err
}

func loadAWS(ctx context.Context, settings S3Settings) (aws.Config, error) {
	options := []func(*config.LoadOptions) error{
		config.WithRegion(settings.Region), config.WithLogger(logging.Nop{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(requestTimeout).WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConnsPerHost = Concurrency
		})),
	}
	if settings.AccessKeyID != "" {
		keys := credentials.NewStaticCredentialsProvider(settings.AccessKeyID, settings.SecretAccessKey, settings.SessionToken)
		options = append(options, config.WithCredentialsProvider(keys))
	}
	loaded, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return loaded, fault.Inputf("your AWS settings cannot be used (%w); check AWS_PROFILE and the AWS config file", err)
	}
	loaded.Region, loaded.Retryer = cmp.Or(loaded.Region, "us-east-1"), newRetryer
	if _, err := loaded.Credentials.Retrieve(ctx); err != nil {
		return loaded, cmp.Or(ctx.Err(), fmt.Errorf("no AWS credentials could be used; %s (%s)", s3Login, innermost(err)))
	}
	return loaded, nil
}

// newRetryer is AWS's standard one with more patience, which AWS_MAX_ATTEMPTS overrides. It has no budget for retries,
// as many reads at once would spend that on one spell of throttling.
func newRetryer() aws.Retryer {
	return retry.NewStandard(func(options *retry.StandardOptions) {
		options.MaxAttempts = maxAttempts
		options.RateLimiter = ratelimit.None
		options.Retryables = append(options.Retryables, retry.IsErrorRetryableFunc(brokeOff),
			retry.RetryableHTTPStatusCode{Codes: map[int]struct{}{http.StatusTooManyRequests: {}}},
			retry.RetryableErrorCode{Codes: map[string]struct{}{"ConditionalRequestConflict": {}}})
	})
}

func brokeOff(err error) aws.Ternary {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return aws.TrueTernary
	}
	return aws.UnknownTernary
}

// regionOf returns the bucket's region if the store turns the client away and names one.
func regionOf(ctx context.Context, client *s3.Client, name string) string {
	once := func(options *s3.Options) { options.Retryer = aws.NopRetryer{} }
	_, err := client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &name}, once)
	if reply, answered := errors.AsType[*awshttp.ResponseError](err); answered && reply.Response.Response != nil {
		return reply.Response.Header.Get(regionHeader)
	}
	return ""
}

func (b s3Bucket) portable() *blob.Bucket { return b.bucket }

// etagVersion drops the quotes, which not every store puts in every reply.
func etagVersion(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

func quotedETag(version string) *string { return aws.String(`"` + version + `"`) }

func (b s3Bucket) stat(ctx context.Context, key string) (Object, error) {
	head, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: b.name, Key: &key})
	if err != nil {
		return Object{}, err
	}
	return Object{Size: aws.ToInt64(head.ContentLength), Version: etagVersion(head.ETag), Modified: aws.ToTime(head.LastModified)}, nil
}

func (b s3Bucket) beforeList(prefix string, as func(any) bool) {
	var request *s3.ListObjectsV2Input
	as(&request)
	request.Prefix = &prefix
}

func (b s3Bucket) listed(item *blob.ListObject) Object {
	var folder types.CommonPrefix
	if item.As(&folder) {
		return Object{URL: aws.ToString(folder.Prefix)}
	}
	var object types.Object
	item.As(&object)
	return Object{URL: aws.ToString(object.Key), Size: item.Size, Version: etagVersion(object.ETag), Modified: item.ModTime}
}

func (b s3Bucket) beforeRead(key, version string, as func(any) bool) {
	var request *s3.GetObjectInput
	as(&request)
	request.Key = &key
	if version != "" {
		request.IfMatch = quotedETag(version)
	}
}

func (b s3Bucket) versionRead(reader *blob.Reader) string {
	var reply s3.GetObjectOutput
	reader.As(&reply)
	return etagVersion(reply.ETag)
}

func (b s3Bucket) remove(ctx context.Context, key, version string) error {
	request := &s3.DeleteObjectInput{Bucket: b.name, Key: &key}
	if version != "" {
		request.IfMatch = quotedETag(version)
	}
	_, err := b.client.DeleteObject(ctx, request)
	return err
}

func (b s3Bucket) answer(err error) answer {
	reply := answer{permissions: "s3:ListBucket and s3:GetObject, or for a repair also s3:PutObject, s3:DeleteObject, " +
		"s3:GetObjectTagging, s3:PutObjectTagging and s3:GetObjectAcl"}
	if response, answered := errors.AsType[*awshttp.ResponseError](err); answered && response.Response.Response != nil {
		reply.status = response.HTTPStatusCode()
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		reply.code = refusal.ErrorCode()
	}
	switch reply.code {
	case "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken", "TokenRefreshRequired":
		reply.advice = "your AWS credentials were not accepted, and may have expired; " + s3Login
	case "InvalidObjectState":
		reply.advice = "it is archived; restore it with aws s3api restore-object, or name a pattern that leaves it out"
	case "PermanentRedirect", "AuthorizationHeaderMalformed", "MovedPermanently":
		reply.advice = "the bucket is in another region; set AWS_REGION"
	case "RequestTimeTooSkewed":
		reply.advice = "this machine's clock is too far from the store's; set it right"
	}
	return reply
}
