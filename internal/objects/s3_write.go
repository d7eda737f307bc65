package objects

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	uploadtypes "github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

type s3Properties struct {
	head s3.HeadObjectOutput
	// tags are spelt as a query.
	tags string
}

func (p s3Properties) protection() *s3Properties {
	return &s3Properties{tags: p.tags, head: s3.HeadObjectOutput{
		ServerSideEncryption: p.head.ServerSideEncryption, SSEKMSKeyId: p.head.SSEKMSKeyId, BucketKeyEnabled: p.head.BucketKeyEnabled,
	}}
}

func (b s3Bucket) properties(ctx context.Context, key string) (Properties, error) {
	head, err := b.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: b.name, Key: &key})
	if err != nil {
		return Properties{}, err
	}
	tags, err := b.tags(ctx, key)
	if err != nil {
		return Properties{}, err
	}
	shared, err := b.isShared(ctx, key)
	if err != nil {
		return Properties{}, err
	}
	kept := Properties{s3: &s3Properties{*head, tags}}
	switch {
	case shared:
		kept.Unkept = "an access list of its own"
	case head.ObjectLockMode != "" || head.ObjectLockLegalHoldStatus == types.ObjectLockLegalHoldStatusOn:
		kept.Unkept = "an object lock"
	case head.StorageClass == types.StorageClassGlacier || head.StorageClass == types.StorageClassDeepArchive:
		kept.Unkept = "the storage class " + string(head.StorageClass)
	case aws.ToInt32(head.MissingMeta) > 0:
		kept.Unkept = "metadata that cannot be read"
	}
	return kept, nil
}

func (b s3Bucket) tags(ctx context.Context, key string) (string, error) {
	reply, err := b.client.GetObjectTagging(ctx, &s3.GetObjectTaggingInput{Bucket: b.name, Key: &key})
	if err != nil {
		return "", b.unlessUnimplemented(err)
	}
	tags := url.Values{}
	for _, tag := range reply.TagSet {
		tags.Set(aws.ToString(tag.Key), aws.ToString(tag.Value))
	}
	return strings.ReplaceAll(tags.Encode(), "+", "%20"), nil
}

// isShared reports whether the object's own access list lets in anyone but its owner.
func (b s3Bucket) isShared(ctx context.Context, key string) (bool, error) {
	list, err := b.client.GetObjectAcl(ctx, &s3.GetObjectAclInput{Bucket: b.name, Key: &key})
	if err != nil {
		return false, b.unlessUnimplemented(err)
	}
	return slices.ContainsFunc(list.Grants, func(grant types.Grant) bool {
		return grant.Grantee != nil && list.Owner != nil &&
			(grant.Grantee.URI != nil || aws.ToString(grant.Grantee.ID) != aws.ToString(list.Owner.ID))
	}), nil
}

// unlessUnimplemented drops the error of a store that has no tags or access lists to lose.
func (b s3Bucket) unlessUnimplemented(err error) error {
	if b.answer(err).status == http.StatusNotImplemented {
		return nil
	}
	return err
}

func (b s3Bucket) beforeWrite(key, version string, size int64, kept Properties, as func(any) bool) {
	var request *transfermanager.UploadObjectInput
	as(&request)
	request.Key, request.ContentLength = &key, &size
	if version == "" {
		request.IfNoneMatch = aws.String("*")
	} else {
		request.IfMatch = quotedETag(version)
	}
	if kept.s3 == nil {
		return
	}
	head := kept.s3.head
	request.ContentType, request.ContentEncoding, request.ContentLanguage = head.ContentType, head.ContentEncoding, head.ContentLanguage
	request.CacheControl, request.ContentDisposition = head.CacheControl, head.ContentDisposition
	request.Metadata, request.WebsiteRedirectLocation = head.Metadata, head.WebsiteRedirectLocation
	request.StorageClass = uploadtypes.StorageClass(head.StorageClass)
	request.ServerSideEncryption = uploadtypes.ServerSideEncryption(head.ServerSideEncryption)
	request.SSEKMSKeyID, request.BucketKeyEnabled = head.SSEKMSKeyId, head.BucketKeyEnabled
	if expires, err := http.ParseTime(aws.ToString(head.ExpiresString)); err == nil {
		request.Expires = &expires
	}
	if kept.s3.tags != "" {
		request.Tagging = &kept.s3.tags
	}
}
