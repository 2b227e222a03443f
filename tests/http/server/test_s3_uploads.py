"""Uploads that are too large for one request to S3."""

from model_server import ModelServer, Response
from seaweed import keys_for
from service import Service

LARGE = bytes(65 << 20)
FLAGS = ("--uploads", "s3://evals/uploads")


def test_an_upload_that_s3_fails_to_complete_is_refused_and_aborted():
    def s3(request):
        if request.path.endswith("?uploads="):
            result = "InitiateMultipartUploadResult"
            return Response(200, f"<{result}><UploadId>a+b</UploadId></{result}>".encode())
        if request.body.startswith(b"<CompleteMultipartUpload>"):
            return Response(200, b"<Error><Code>InternalError</Code></Error>")
        return Response(200, b"" if "list-type" not in request.path else b"<ListBucketResult/>")

    with ModelServer() as stand_in:
        stand_in.behaviour = s3
        with Service(flags=FLAGS, env=keys_for(stand_in.url), on_postgres=True) as service:
            assert service.call("POST", "/v1/datasets", LARGE).status >= 500
    last = [request for request in stand_in.requests if "uploadId" in request.path][-1]
    assert last.path.endswith("?uploadId=a%2Bb") and last.body == b""
