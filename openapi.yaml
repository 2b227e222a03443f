openapi: 3.1.0
info:
  title: Assay
  version: 0.2.0
  description: >-
    Scores a model's predictions and judges them against limits. What is undefined, missing or not
    comparable is na with a reason, never a pass. Errors are RFC 9457 problem details, an unknown
    query parameter is refused except by a GET route that takes none, and every GET route answers
    HEAD.
servers:
  - url: /
security:
  - token: []
  - {}
tags:
  - {name: jobs, description: Submitting jobs and watching them.}
  - {name: runs, description: What ended jobs measured and decided.}
  - {name: models, description: Results over time and aliases.}
  - {name: policies, description: 'Policies, waivers, identities and the audit trail.'}
  - {name: datasets, description: Uploaded inputs.}
  - {name: catalogue, description: What can be measured and applied.}
  - {name: operations, description: Probes and documents.}

paths:
  /v1/jobs:
    post:
      operationId: submitJob
      tags: [jobs]
      summary: Submit a job
      description: >-
        The body is read as JSON whatever its Content-Type. A job that is answered with 202 is on
        disk and survives a crash. 400 is malformed JSON, 422 an invalid job with each fault under
        its JSON pointer, 413 too large a body, and 429 a full queue.
      parameters:
        - $ref: '#/components/parameters/wait'
        - $ref: '#/components/parameters/prefer'
        - name: dry_run
          in: query
          description: Only check the job, and list its sample if it has one.
          schema: {type: boolean, default: false}
        - name: columns
          in: query
          description: With dry_run, list the columns of the dataset's table instead of its sample.
          schema: {type: boolean, default: false}
        - name: Idempotency-Key
          in: header
          description: The same key and job give the same job again; another job gives 422.
          schema: {type: string, minLength: 1, maxLength: 255}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/JobRequest'}
      responses:
        '200':
          description: The job ended within the wait, or the dry run found no fault.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/JobOrDryRun'}
        '202':
          description: The job is stored.
          headers:
            Location: {schema: {type: string}}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Job'}
        default: {$ref: '#/components/responses/Problem'}
    get:
      operationId: listJobs
      tags: [jobs]
      summary: List jobs, or follow their changes
      description: >-
        Newest first. With changed_after it is a feed instead: every job that changed since,
        oldest change first, with the deletions and the progress of running jobs. Pass each
        reply's last_change to the next call.
      parameters:
        - name: status
          in: query
          description: One or more statuses, with commas between.
          schema: {type: string}
        - name: order
          in: query
          description: >-
            submitted lists the last submitted first. ended lists ended jobs, the last to end first.
            queue lists queued jobs, the next to run first.
          schema: {type: string, enum: [submitted, ended, queue], default: submitted}
        - name: changed_after
          in: query
          description: A reply's last_change, 0 for everything, or a time as in since.
          schema: {type: string}
        - $ref: '#/components/parameters/wait'
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of jobs.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/JobList'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/jobs/{id}:
    parameters:
      - $ref: '#/components/parameters/id'
    get:
      operationId: getJob
      tags: [jobs]
      summary: Poll a job
      parameters:
        - $ref: '#/components/parameters/wait'
        - $ref: '#/components/parameters/prefer'
        - name: If-None-Match
          in: header
          description: The ETag of an earlier reply.
          schema: {type: string}
      responses:
        '200':
          description: The job, ended or not.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Job'}
        '304':
          description: Nothing has changed.
        default: {$ref: '#/components/responses/Problem'}

  /v1/jobs/{id}/cancel:
    parameters:
      - $ref: '#/components/parameters/id'
    post:
      operationId: cancelJob
      tags: [jobs]
      summary: Cancel a queued or running job
      description: >-
        Cancelling twice is no error. A job that completed or failed gives 409.
      responses:
        '200':
          description: The cancelled job.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Job'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/runs:
    get:
      operationId: listRuns
      tags: [runs]
      summary: List ended jobs, newest first
      parameters:
        - name: model
          in: query
          description: The model's name.
          schema: {type: string}
        - {name: model_version, in: query, description: The model's version., schema: {type: string}}
        - {name: policy, in: query, description: The policy's name., schema: {type: string}}
        - {name: submitted_by, in: query, description: A token's name., schema: {type: string}}
        - {name: count, in: query, description: Add the number of runs that match., schema: {type: boolean}}
        - {name: order, in: query, schema: {type: string, enum: [submitted, ended]}}
        - name: verdict
          in: query
          description: The run's verdict.
          schema: {$ref: '#/components/schemas/Verdict'}
        - name: status
          in: query
          description: completed, failed or cancelled; several with commas between.
          schema: {type: string}
        - name: tag
          in: query
          description: KEY:VALUE. A run must have every tag that is given.
          schema: {type: array, maxItems: 16, items: {type: string}}
        - name: since
          in: query
          description: Submitted at or after this ISO 8601 date or time, or Unix time.
          schema: {type: string}
        - name: until
          in: query
          description: Submitted before this time, written as since is.
          schema: {type: string}
        - name: format
          in: query
          description: CSV holds every run that matches, unless limit is given.
          schema: {type: string, enum: [json, csv], default: json}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of history.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RunList'}
            text/csv:
              schema: {type: string}
        default: {$ref: '#/components/responses/Problem'}

  /v1/runs/{id}:
    parameters:
      - $ref: '#/components/parameters/id'
    get:
      operationId: getRun
      tags: [runs]
      summary: Get the run of an ended job
      description: >-
        A job that has not ended, within any wait, gives 409.
      parameters:
        - $ref: '#/components/parameters/wait'
        - $ref: '#/components/parameters/prefer'
      responses:
        '200':
          description: The run.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Run'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteRun
      tags: [runs]
      summary: Delete a run and its job
      description: >-
        A job that has not ended, or a run that has an alias or was promoted under a policy, gives 409.
      responses:
        '204':
          description: It is gone.
        default: {$ref: '#/components/responses/Problem'}

  /v1/runs/{id}/samples:
    parameters:
      - $ref: '#/components/parameters/id'
    get:
      operationId: listSamples
      tags: [runs]
      summary: List the worst samples, those that a variant broke, or those behind a check
      parameters:
        - name: check
          in: query
          description: Those behind the check with this number, from 0, or `all` for every list. Without it, those of no check.
          schema: {type: string, pattern: '^([0-9]+|all)$'}
        - name: kind
          in: query
          description: Only this kind.
          schema: {type: string, enum: [worst, broken, regressed]}
        - name: result
          in: query
          description: Only those of this result's key.
          schema: {type: string}
        - name: variant
          in: query
          description: Only those of this variant; empty for the clean input.
          schema: {type: string}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of samples, worst first.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/SampleList'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/runs/{id}/compare/{other}:
    parameters:
      - $ref: '#/components/parameters/id'
      - name: other
        in: path
        required: true
        description: The id of the run to compare with, which is the baseline.
        schema: {type: string}
    get:
      operationId: compareRuns
      tags: [runs]
      summary: Compare a run with another, by the rules of a regression limit
      responses:
        '200':
          description: How each result changed, or why it cannot be compared.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/RunComparison'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/runs/{id}/report.html:
    parameters:
      - $ref: '#/components/parameters/id'
    get:
      operationId: getReport
      tags: [runs]
      summary: Get the run as one self-contained page
      responses:
        '200':
          description: The report.
          content:
            text/html:
              schema: {type: string}
        default: {$ref: '#/components/responses/Problem'}

  /v1/runs/{id}/junit.xml:
    parameters:
      - $ref: '#/components/parameters/id'
    get:
      operationId: getJunit
      tags: [runs]
      summary: Get the checks as JUnit test cases
      responses:
        '200':
          description: A check that is na is an error, never skipped.
          content:
            application/xml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Problem'}

  /v1/runs/{id}/summary.md:
    parameters:
      - $ref: '#/components/parameters/id'
    get:
      operationId: getSummary
      tags: [runs]
      summary: Get a summary for a pull request
      responses:
        '200':
          description: Markdown.
          content:
            text/markdown:
              schema: {type: string}
        default: {$ref: '#/components/responses/Problem'}

  /v1/runs/{id}/waivers:
    parameters:
      - $ref: '#/components/parameters/id'
    post:
      operationId: addWaiver
      tags: [policies]
      summary: Waive one check of a run
      description: >-
        It needs an approver who did not submit the run. A check that passed or is waived gives 409.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/WaiverRequest'}
      responses:
        '201':
          description: The waiver. The verdict does not change.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Waiver'}
        default: {$ref: '#/components/responses/Problem'}
    get:
      operationId: listWaivers
      tags: [policies]
      summary: List a run's waivers
      responses:
        '200':
          description: All of them, in the order of the checks.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WaiverList'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/models:
    get:
      operationId: listModels
      tags: [models]
      summary: List the models that have runs, by name
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of models.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ModelList'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/models/{name}:
    parameters:
      - $ref: '#/components/parameters/model'
    get:
      operationId: getModel
      tags: [models]
      summary: Get a model
      responses:
        '200':
          description: The model.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Model'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/models/{name}/history:
    parameters:
      - $ref: '#/components/parameters/model'
    get:
      operationId: getHistory
      tags: [models]
      summary: Get one result over time, newest first
      parameters:
        - name: metric
          in: query
          required: true
          description: A result's key, such as map, or the full name of the metric with that key.
          schema: {type: string}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of points.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/PointList'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/models/{name}/aliases:
    parameters:
      - $ref: '#/components/parameters/model'
    get:
      operationId: listAliases
      tags: [models]
      summary: List a model's aliases
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: The aliases.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/AliasList'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/models/{name}/aliases/{alias}:
    parameters:
      - $ref: '#/components/parameters/model'
      - $ref: '#/components/parameters/alias'
    get:
      operationId: getAlias
      tags: [models]
      summary: Get an alias
      responses:
        '200':
          description: The alias.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Alias'}
        default: {$ref: '#/components/responses/Problem'}
    put:
      operationId: setAlias
      tags: [models]
      summary: Point an alias at a completed run of the model
      description: >-
        If a policy covers the model, it is 409 unless the run was made under the policy's current
        version, each check passed or was waived, and the alias that it was compared to has not
        moved. An approver may also roll back to a run that held the alias before.
      parameters:
        - {name: dry_run, in: query, description: Only check., schema: {type: boolean}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/AliasRequest'}
      responses:
        '200':
          description: The alias.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Alias'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteAlias
      tags: [models]
      summary: Delete an alias
      requestBody:
        content:
          application/json:
            schema: {type: object, properties: {reason: {$ref: '#/components/schemas/Reason'}}}
      responses:
        '204':
          description: It is gone; its run stays.
        default: {$ref: '#/components/responses/Problem'}

  /v1/policies:
    get:
      operationId: listPolicies
      tags: [policies]
      summary: List the current policies, by name
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of policies.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/PolicyList'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/policies/{name}:
    parameters:
      - $ref: '#/components/parameters/policy'
    get:
      operationId: getPolicy
      tags: [policies]
      summary: Get a policy
      parameters:
        - {name: version, in: query, description: By default the current one., schema: {type: integer}}
      responses:
        '200':
          description: The policy. The ETag of a current one is its version.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Policy'}
        default: {$ref: '#/components/responses/Problem'}
    put:
      operationId: writePolicy
      tags: [policies]
      summary: Write a policy
      description: >-
        It needs an approver. A model that another policy covers gives 409.
      parameters:
        - $ref: '#/components/parameters/ifMatch'
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: '#/components/schemas/PolicyRequest'}
      responses:
        '200':
          description: The next version, or the current one if nothing changed.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Policy'}
        '201':
          description: The policy is new.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Policy'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deletePolicy
      tags: [policies]
      summary: Delete a policy
      parameters:
        - $ref: '#/components/parameters/ifMatch'
      responses:
        '204':
          description: It covers no model now. Its versions stay readable.
        default: {$ref: '#/components/responses/Problem'}

  /v1/policies/{name}/versions:
    parameters:
      - $ref: '#/components/parameters/policy'
    get:
      operationId: listPolicyVersions
      tags: [policies]
      summary: List a policy's versions, newest first
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of versions.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/PolicyList'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/events:
    get:
      operationId: listEvents
      tags: [policies]
      summary: List the audit trail, newest first
      parameters:
        - {name: model, in: query, description: Includes the events of policies that cover it., schema: {type: string}}
        - {name: actor, in: query, description: A token's name., schema: {type: string}}
        - {name: action, in: query, description: Such as alias.set., schema: {type: string}}
        - {name: since, in: query, description: At or after this time., schema: {type: string}}
        - {name: until, in: query, description: Before this time., schema: {type: string}}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of events.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/EventList'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/identity:
    get:
      operationId: getIdentity
      tags: [policies]
      summary: Get the name, role and limits of the caller's token
      responses:
        '200':
          description: The identity.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Identity'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/datasets:
    post:
      operationId: uploadDataset
      tags: [datasets]
      summary: Upload a file or an archive
      parameters:
        - name: name
          in: query
          description: Makes this the upload that dataset:NAME means.
          schema: {type: string, minLength: 1, maxLength: 200}
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        '201':
          description: The upload is stored.
          headers:
            Location: {schema: {type: string}}
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Dataset'}
        default: {$ref: '#/components/responses/Problem'}
    get:
      operationId: listDatasets
      tags: [datasets]
      summary: List uploads, newest first
      parameters:
        - name: name
          in: query
          description: Only those of this name.
          schema: {type: string}
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: A page of uploads.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/DatasetList'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/datasets/{ref}:
    parameters:
      - $ref: '#/components/parameters/ref'
    get:
      operationId: getDataset
      tags: [datasets]
      summary: Get an upload's record
      responses:
        '200':
          description: The upload.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Dataset'}
        default: {$ref: '#/components/responses/Problem'}
    delete:
      operationId: deleteDataset
      tags: [datasets]
      summary: Delete an upload
      description: >-
        By digest, the bytes go under all their names; by name, only that name's newest upload
        goes. Bytes that a queued or running job needs give 409.
      responses:
        '204':
          description: It is gone.
        default: {$ref: '#/components/responses/Problem'}

  /v1/datasets/{ref}/content:
    parameters:
      - $ref: '#/components/parameters/ref'
    get:
      operationId: downloadDataset
      tags: [datasets]
      summary: Download an upload
      responses:
        '200':
          description: The bytes as they were sent.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        default: {$ref: '#/components/responses/Problem'}

  /v1/metrics:
    get:
      operationId: listMetrics
      tags: [catalogue]
      summary: List every metric's manifest
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: All of them, unless limit is given.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/ManifestList'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/metrics/{name}:
    parameters:
      - $ref: '#/components/parameters/metric'
    get:
      operationId: getMetric
      tags: [catalogue]
      summary: Get a metric's manifest
      responses:
        '200':
          description: The manifest.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Manifest'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/warnings:
    get:
      operationId: listWarnings
      tags: [catalogue]
      summary: List the warnings that a run may have
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: All of them, unless limit is given.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/WarningList'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/transforms:
    get:
      operationId: listTransforms
      tags: [catalogue]
      summary: List the image transforms that a job with inference may use
      parameters:
        - $ref: '#/components/parameters/limit'
        - $ref: '#/components/parameters/cursor'
      responses:
        '200':
          description: All of them, unless limit is given.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/TransformList'}
        default: {$ref: '#/components/responses/Problem'}

  /v1/schema:
    get:
      operationId: getSchema
      tags: [catalogue]
      summary: Describe the settings of a job, for building a form
      responses:
        '200':
          description: A JSON Schema for each setting. Those that take a ref have x-ref.
          content:
            application/json:
              schema:
                type: object
                properties:
                  job: {type: object, additionalProperties: true}
                  threshold: {type: object, additionalProperties: true}
                  inference: {type: object, additionalProperties: true}
                  families:
                    type: object
                    additionalProperties:
                      type: object
                      properties:
                        dataset: {type: object, additionalProperties: true}
                        roles: {type: array, items: {type: string}}
        default: {$ref: '#/components/responses/Problem'}

  /healthz:
    get:
      operationId: getHealth
      tags: [operations]
      summary: Is the process alive?
      security: []
      responses:
        '200':
          description: It is.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Health'}
        default: {$ref: '#/components/responses/Problem'}

  /readyz:
    get:
      operationId: getReadiness
      tags: [operations]
      summary: Can it take jobs?
      description: >-
        503 while it drains, or cannot write its database.
      security: []
      responses:
        '200':
          description: It can.
          content:
            application/json:
              schema: {$ref: '#/components/schemas/Health'}
        default: {$ref: '#/components/responses/Problem'}

  /metrics:
    get:
      operationId: getPrometheusMetrics
      tags: [operations]
      summary: Get the server's own metrics
      responses:
        '200':
          description: Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: '#/components/responses/Problem'}

  /openapi.yaml:
    get:
      operationId: getSchema
      tags: [operations]
      summary: Get this document
      security: []
      responses:
        '200':
          description: OpenAPI 3.1.
          content:
            application/yaml:
              schema: {type: string}
        default: {$ref: '#/components/responses/Problem'}

  /:
    get:
      operationId: getPage
      tags: [operations]
      summary: Get the web page
      security: []
      responses:
        '200':
          description: One self-contained document.
          content:
            text/html:
              schema: {type: string}
        default: {$ref: '#/components/responses/Problem'}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: >-
        Needed when the server has --token-file. Its role must be enough for the route (403), and
        what lies outside its models is 404.

  parameters:
    id: {name: id, in: path, required: true, schema: {type: string, format: uuid}}
    model: {name: name, in: path, required: true, schema: {type: string}}
    alias: {name: alias, in: path, required: true, schema: {type: string, maxLength: 200}}
    policy: {name: name, in: path, required: true, schema: {type: string, maxLength: 200}}
    ifMatch:
      name: If-Match
      in: header
      description: The ETag that the policy must still have, or the reply is 412.
      schema: {type: string}
    metric:
      name: name
      in: path
      required: true
      description: family.name
      schema: {type: string}
    ref:
      name: ref
      in: path
      required: true
      description: sha256:HEX, or dataset:NAME for the newest of that name. The scheme is optional.
      schema: {type: string}
    wait:
      name: wait
      in: query
      description: Seconds to wait for the job to end, or for a change. More than 600 means 600.
      schema: {type: number, minimum: 0}
    prefer:
      name: Prefer
      in: header
      description: wait=SECONDS, as the wait parameter.
      schema: {type: string}
    limit:
      name: limit
      in: query
      description: The most items in a page; 50 unless the route says otherwise, and at most 2,000.
      schema: {type: integer, minimum: 1}
    cursor:
      name: cursor
      in: query
      description: The next_cursor of the page before.
      schema: {type: string}

  responses:
    Problem:
      description: What went wrong. 429 and 503 come with Retry-After.
      content:
        application/problem+json:
          schema: {$ref: '#/components/schemas/Problem'}

  schemas:
    # What is sent

    JobRequest:
      type: object
      description: It needs dataset and metrics, unless it names a policy.
      additionalProperties: false
      properties:
        policy: {type: string, description: The policy that supplies all but the predictions.}
        model: {type: string, maxLength: 200}
        model_version: {$ref: '#/components/schemas/Label'}
        tags: {$ref: '#/components/schemas/Tags'}
        dataset: {$ref: '#/components/schemas/DatasetRequest'}
        datasets:
          type: object
          description: Further datasets, which a metric picks by name.
          additionalProperties: {$ref: '#/components/schemas/DatasetRequest'}
        variants:
          type: object
          description: The same samples after a transform, by name.
          additionalProperties: {$ref: '#/components/schemas/VariantRequest'}
        sample:
          type: object
          required: [size]
          additionalProperties: false
          properties:
            size: {type: integer, minimum: 1}
            seed: {type: integer}
        slice_by:
          type: array
          description: Columns, or pairs of columns, for whose groups each metric is also computed.
          items:
            oneOf:
              - {type: string}
              - {type: array, minItems: 2, maxItems: 2, items: {type: string}}
        metrics:
          type: array
          minItems: 1
          items:
            oneOf:
              - {type: string, description: family.name}
              - {$ref: '#/components/schemas/MetricRequest'}
        thresholds: {type: array, items: {$ref: '#/components/schemas/Threshold'}}
        compare_to: {type: string, pattern: '^(run|alias):.+'}
        inference: {$ref: '#/components/schemas/InferenceRequest'}
        resample_by: {type: string, description: A column. Samples that share its value are sampled and resampled together.}
        accept: {type: array, items: {type: string}, description: Codes of warnings that should not make checks na.}
        explain: {type: boolean, description: Build the costly details and always list samples.}
        seed: {type: integer, description: For transforms and the bootstrap.}
        timeout_seconds: {type: number, exclusiveMinimum: 0, description: 600 by default.}
      examples:
        - model: spam-filter
          dataset:
            table:
              rows:
                - {label: 1, prediction: 1}
                - {label: 0, prediction: 1}
          metrics: [classification.accuracy]
          thresholds:
            - {metric: accuracy, min: 0.5}

    Ref:
      description: Where an input's bytes are. Any file may be gzip or zstd.
      oneOf:
        - type: string
          pattern: '^(file:|sha256:|dataset:|https?://|s3://)'
        - type: object
          description: Inline data, under exactly one of these keys.
          minProperties: 1
          maxProperties: 1
          additionalProperties: false
          properties:
            rows: {type: array, items: {}}
            json: {}
            text: {type: string}
            files: {type: object, additionalProperties: {type: string}}
            missing: {type: string, description: Why the sender has no such input. It is unreadable.}

    DatasetRequest:
      type: object
      description: truth and predictions, or one table, beside the reading options of its format.
      additionalProperties: true
      properties:
        truth: {$ref: '#/components/schemas/Ref'}
        predictions: {$ref: '#/components/schemas/Ref'}
        table: {$ref: '#/components/schemas/Ref'}
        history: {$ref: '#/components/schemas/Ref'}
        images: {$ref: '#/components/schemas/Ref'}
        columns: {type: object, description: Role to column name., additionalProperties: true}
        format: {description: Where the content cannot tell.}

    VariantRequest:
      type: object
      additionalProperties: false
      properties:
        predictions: {$ref: '#/components/schemas/Ref'}
        table: {$ref: '#/components/schemas/Ref'}
        transform: {type: string}
        severity: {description: 'A label; with inference, 1 to 5 or a list of those.'}

    MetricRequest:
      type: object
      required: [name]
      additionalProperties: false
      properties:
        name: {type: string, description: family.name}
        config:
          type: object
          description: As the config_schema of the metric's manifest says.
          additionalProperties: true
        dataset: {type: string, description: 'A key of datasets, or inference.'}

    Threshold:
      type: object
      description: A metric and one kind of limit, which is inclusive.
      required: [metric]
      additionalProperties: false
      properties:
        metric: {type: string, description: A result's key.}
        min: {type: number}
        max: {type: number}
        max_degradation_percent: {type: number}
        max_gap: {type: number}
        max_regression: {type: number}
        max_regression_percent: {type: number}
        class: {$ref: '#/components/schemas/Label'}
        slice: {type: object, additionalProperties: {$ref: '#/components/schemas/Label'}}
        variant: {type: string}
        min_samples: {type: integer}
        confidence: {type: number}
        resamples: {type: integer}
        min_pass_rate: {type: number, description: 'With "*", the share of the parts that must pass.'}
        name: {type: string, description: A name for the check to show.}

    InferenceRequest:
      type: object
      description: Makes Assay call the model itself, at a URL beneath --allow-url.
      additionalProperties: false
      properties:
        url: {type: string}
        protocol: {type: string, enum: [huggingface, open_inference]}
        credential: {type: string, description: A name in the server's --credentials-file.}
        concurrency: {type: integer, minimum: 1, maximum: 64}
        retries: {type: integer, minimum: 0, maximum: 10}
        timeout_seconds: {type: number, description: For one call.}
        startup_seconds: {type: number, description: How long to wait for the first answer.}
        encoding: {type: string, description: How every image is sent.}
        parameters: {type: object, additionalProperties: true}
        label_map: {type: object, description: Renames the model's labels., additionalProperties: true}
        min_score: {type: number}
        duplicate_overlap: {type: number, minimum: 0, maximum: 1}
        input: {type: object, description: For open_inference., additionalProperties: true}
        outputs: {type: object, description: For open_inference., additionalProperties: true}

    AliasRequest:
      type: object
      required: [run]
      additionalProperties: false
      properties:
        run: {$ref: '#/components/schemas/Id'}
        reason: {$ref: '#/components/schemas/Reason'}

    WaiverRequest:
      type: object
      required: [check, reason]
      additionalProperties: false
      properties:
        check: {type: integer, minimum: 0, description: An index into the run's checks.}
        reason: {$ref: '#/components/schemas/Reason'}

    PolicyRequest:
      type: object
      required: [models, job]
      properties:
        models: {$ref: '#/components/schemas/ModelPatterns'}
        description: {type: [string, 'null'], maxLength: 10000}
        show_samples: {type: boolean, description: Let scoped submitters and readers see samples and plots.}
        job: {$ref: '#/components/schemas/JobRequest'}

    Reason: {type: string, maxLength: 4000}

    ModelPatterns:
      type: array
      description: Names of models, or prefixes that end in *.
      items: {type: string}

    # Policies

    Policy:
      type: object
      required: [name, version, current, models, description, job, created_at, created_by]
      properties:
        name: {type: string}
        version: {type: integer}
        current: {type: boolean}
        show_samples: {type: boolean}
        models: {$ref: '#/components/schemas/ModelPatterns'}
        description: {$ref: '#/components/schemas/MaybeText'}
        job: {$ref: '#/components/schemas/JobRequest'}
        created_at: {$ref: '#/components/schemas/Time'}
        created_by: {$ref: '#/components/schemas/MaybeText'}

    PolicyList:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Policy'}}
        next_cursor: {$ref: '#/components/schemas/Cursor'}

    PolicyVersion:
      type: [object, 'null']
      description: The policy that the job was submitted under.
      required: [name, version]
      properties:
        name: {type: string}
        version: {type: [integer, 'null'], description: null in a run without a server.}

    Waiver:
      type: object
      required: [check, reason, actor, at]
      properties:
        check: {type: integer}
        reason: {type: string}
        actor: {$ref: '#/components/schemas/MaybeText'}
        at: {$ref: '#/components/schemas/Time'}

    WaiverList:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Waiver'}}
        next_cursor: {$ref: '#/components/schemas/Cursor'}

    Event:
      type: object
      description: Which of the optional members it has depends on its action.
      required: [at, actor, action, model]
      properties:
        at: {$ref: '#/components/schemas/Time'}
        actor: {$ref: '#/components/schemas/MaybeText'}
        action:
          type: string
          enum: [policy.written, policy.deleted, alias.set, alias.removed, check.waived,
                 job.cancelled, run.deleted, dataset.deleted]
        model: {$ref: '#/components/schemas/MaybeText'}
        policy: {type: string}
        version: {type: integer}
        alias: {type: string}
        run: {$ref: '#/components/schemas/MaybeText'}
        previous: {$ref: '#/components/schemas/MaybeText'}
        reason: {$ref: '#/components/schemas/MaybeText'}
        rollback: {type: boolean}
        check: {type: integer}
        id: {$ref: '#/components/schemas/Id'}
        digest: {type: string}
        name: {$ref: '#/components/schemas/MaybeText'}

    EventList:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Event'}}
        next_cursor: {$ref: '#/components/schemas/Cursor'}

    Identity:
      type: object
      required: [name, role, models, refs]
      properties:
        name: {$ref: '#/components/schemas/MaybeText'}
        role: {type: string, enum: [reader, submitter, approver, admin]}
        models: {type: [array, 'null'], items: {type: string}, description: null means every model.}
        refs: {type: [array, 'null'], items: {type: string}, description: null means every ref.}

    # Jobs

    Job:
      type: object
      required: [id, status, progress, stage, verdict, score, values, error, model, model_version,
                 tags, created_at, started_at, finished_at, duration_seconds, links]
      properties:
        id: {$ref: '#/components/schemas/Id'}
        status: {$ref: '#/components/schemas/Status'}
        progress: {type: number, minimum: 0, maximum: 1}
        stage: {$ref: '#/components/schemas/MaybeText'}
        verdict:
          description: null until the job ends; na if it failed or was cancelled.
          oneOf: [{$ref: '#/components/schemas/Verdict'}, {type: 'null'}]
        score: {$ref: '#/components/schemas/Value'}
        values: {type: object, additionalProperties: {$ref: '#/components/schemas/Value'}}
        error: {$ref: '#/components/schemas/MaybeProblem'}
        model: {$ref: '#/components/schemas/MaybeText'}
        model_version: {$ref: '#/components/schemas/MaybeText'}
        tags: {$ref: '#/components/schemas/Tags'}
        submitted_by: {$ref: '#/components/schemas/MaybeText'}
        policy: {$ref: '#/components/schemas/PolicyVersion'}
        created_at: {$ref: '#/components/schemas/Time'}
        started_at: {$ref: '#/components/schemas/MaybeTime'}
        finished_at: {$ref: '#/components/schemas/MaybeTime'}
        duration_seconds: {$ref: '#/components/schemas/Value'}
        links: {$ref: '#/components/schemas/Links'}

    DryRun:
      type: object
      required: [valid, sample]
      properties:
        valid: {type: boolean}
        columns: {type: array, items: {type: string}}
        sample: {$ref: '#/components/schemas/Sampling'}

    JobOrDryRun:
      oneOf:
        - {$ref: '#/components/schemas/Job'}
        - {$ref: '#/components/schemas/DryRun'}

    JobList:
      type: object
      required: [items, next_cursor, counts, last_change]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Job'}}
        next_cursor: {$ref: '#/components/schemas/Cursor'}
        counts:
          type: object
          description: All stored jobs, by status.
          additionalProperties: {type: integer}
        last_change: {type: integer, format: int64}
        deleted:
          type: array
          description: In the feed. Deletions are remembered for 7 days.
          items: {$ref: '#/components/schemas/Id'}
        running:
          type: array
          description: In the feed.
          items:
            type: object
            required: [id, progress, stage]
            properties:
              id: {$ref: '#/components/schemas/Id'}
              progress: {type: number}
              stage: {$ref: '#/components/schemas/MaybeText'}

    # Runs

    Run:
      type: object
      required: [id, status, verdict, score, checks, results, warnings, error, inputs, request]
      properties:
        id: {$ref: '#/components/schemas/Id'}
        status: {$ref: '#/components/schemas/Status'}
        verdict: {$ref: '#/components/schemas/Verdict'}
        score: {$ref: '#/components/schemas/Value'}
        model: {$ref: '#/components/schemas/MaybeText'}
        model_version: {$ref: '#/components/schemas/MaybeText'}
        tags: {$ref: '#/components/schemas/Tags'}
        compared_to: {type: [string, 'null'], description: The id of the run that compare_to named.}
        headline: {type: string, description: 'Such as "1 of 3 checks failed".'}
        checks:
          type: array
          description: One for each threshold, in order.
          items: {$ref: '#/components/schemas/Check'}
        results: {type: object, additionalProperties: {$ref: '#/components/schemas/Result'}}
        warnings:
          type: array
          items:
            type: object
            required: [code, message]
            properties:
              code: {type: string}
              message: {type: string}
              remedy: {type: string}
              effect:
                enum: [note, na, no_pass, accepted]
                description: '`na` makes the checks that it touches na, and `no_pass` only those that would pass. `accepted` was lifted by `accept`.'
        accept: {type: array, items: {type: string}, description: The job's `accept`.}
        error: {$ref: '#/components/schemas/MaybeProblem'}
        datasets:
          type: object
          additionalProperties:
            type: object
            additionalProperties: true
            properties:
              units: {type: string}
              count: {type: integer}
              count_before_sampling: {type: integer}
        sample: {$ref: '#/components/schemas/Sampling'}
        inputs:
          type: object
          description: The bytes that were really read, by role.
          additionalProperties:
            type: object
            required: [ref, sha256, bytes, files]
            properties:
              ref: {type: string}
              sha256: {type: string}
              bytes: {type: integer, format: int64}
              files: {type: integer}
        predictions:
          type: object
          description: With inference, the refs of what the model answered.
          properties:
            clean: {$ref: '#/components/schemas/MaybeText'}
            variants: {type: object, additionalProperties: {$ref: '#/components/schemas/MaybeText'}}
            log: {$ref: '#/components/schemas/MaybeText'}
        details: {type: object, additionalProperties: {$ref: '#/components/schemas/Chart'}}
        request:
          type: [object, 'null']
          description: The job, with uploads pinned by digest and URLs without their queries.
          additionalProperties: true
        assay_version: {type: string}
        withheld: {type: string, description: Why this token sees no samples or plots.}
        submitted_by: {$ref: '#/components/schemas/MaybeText'}
        policy: {$ref: '#/components/schemas/PolicyVersion'}
        waivers: {type: array, items: {$ref: '#/components/schemas/Waiver'}}
        created_at: {$ref: '#/components/schemas/Time'}
        started_at: {$ref: '#/components/schemas/MaybeTime'}
        finished_at: {$ref: '#/components/schemas/Time'}
        duration_seconds: {$ref: '#/components/schemas/Value'}
        links: {$ref: '#/components/schemas/Links'}

    Result:
      type: object
      required: [metric, kind, direction, value, reason, samples, verdict, protocol]
      properties:
        metric: {type: string}
        display_name: {type: string}
        version: {type: string}
        kind: {type: string, enum: [task, operational]}
        direction: {$ref: '#/components/schemas/Direction'}
        unit: {$ref: '#/components/schemas/MaybeText'}
        range: {type: array, minItems: 2, maxItems: 2, items: {$ref: '#/components/schemas/Value'}}
        dataset: {type: string}
        value: {$ref: '#/components/schemas/Value'}
        reason: {$ref: '#/components/schemas/MaybeText'}
        normalized: {$ref: '#/components/schemas/Value'}
        samples: {$ref: '#/components/schemas/Value'}
        verdict: {$ref: '#/components/schemas/Verdict'}
        warnings: {$ref: '#/components/schemas/ValueWarnings'}
        doubt: {type: string, description: In place of `warnings` in runs of the first release.}
        companion_of: {type: string}
        config: {type: object, additionalProperties: true}
        protocol:
          type: object
          description: Every setting that shaped the number, defaults included.
          additionalProperties: true
        truth_fingerprint: {$ref: '#/components/schemas/MaybeText'}
        basis: {type: string, description: Values on different bases are not compared.}
        classes: {$ref: '#/components/schemas/Readings'}
        slices: {$ref: '#/components/schemas/Slices'}
        variants: {type: object, additionalProperties: {$ref: '#/components/schemas/VariantResult'}}
        robustness: {$ref: '#/components/schemas/Robustness'}
        comparison: {$ref: '#/components/schemas/Comparison'}

    Readings:
      type: object
      description: By class or by group.
      additionalProperties: {$ref: '#/components/schemas/Reading'}

    Reading:
      type: object
      required: [value, samples]
      properties:
        value: {$ref: '#/components/schemas/Value'}
        samples: {$ref: '#/components/schemas/Value'}
        degradation_percent: {$ref: '#/components/schemas/Value'}
        warnings: {$ref: '#/components/schemas/ValueWarnings'}
        reason: {type: string}
        classes: {$ref: '#/components/schemas/Readings'}

    Slices:
      type: object
      additionalProperties:
        type: object
        required: [gap, groups]
        properties:
          gap: {$ref: '#/components/schemas/Value'}
          reason: {type: string}
          best: {type: string}
          worst: {type: string}
          fingerprint: {type: string, description: Of which samples are in which group.}
          groups: {$ref: '#/components/schemas/Readings'}

    VariantResult:
      type: object
      required: [value, samples, degradation_percent, reason]
      properties:
        value: {$ref: '#/components/schemas/Value'}
        samples: {$ref: '#/components/schemas/Value'}
        degradation_percent: {$ref: '#/components/schemas/Value'}
        reason: {$ref: '#/components/schemas/MaybeText'}
        transform: {$ref: '#/components/schemas/MaybeText'}
        severity: {}
        warnings: {$ref: '#/components/schemas/ValueWarnings'}
        doubt: {type: string}
        basis: {type: string, description: Values on different bases are not compared.}
        classes: {$ref: '#/components/schemas/Readings'}
        slices: {$ref: '#/components/schemas/Slices'}

    Robustness:
      type: object
      properties:
        mean_corrupted: {$ref: '#/components/schemas/Value'}
        ratio_to_clean: {$ref: '#/components/schemas/Value'}
        reason: {$ref: '#/components/schemas/MaybeText'}
        transforms:
          type: object
          additionalProperties:
            type: object
            properties:
              mean: {$ref: '#/components/schemas/Value'}
              points:
                type: array
                items:
                  type: object
                  properties:
                    severity: {}
                    variant: {type: string}
                    value: {$ref: '#/components/schemas/Value'}

    Comparison:
      type: object
      description: Against the run of compare_to.
      properties:
        run: {$ref: '#/components/schemas/MaybeText'}
        value: {$ref: '#/components/schemas/Value'}
        change: {$ref: '#/components/schemas/Value'}
        regression: {$ref: '#/components/schemas/Value'}
        regression_percent: {$ref: '#/components/schemas/Value'}
        reason: {$ref: '#/components/schemas/MaybeText'}
        moved:
          type: array
          description: The classes and groups that changed most.
          items:
            type: object
            properties:
              class: {type: string}
              column: {type: string}
              group: {type: string}
              before: {$ref: '#/components/schemas/Value'}
              after: {$ref: '#/components/schemas/Value'}
              change: {$ref: '#/components/schemas/Value'}
              reason: {$ref: '#/components/schemas/MaybeText'}

    RunComparison:
      type: object
      required: [run, baseline, results]
      properties:
        run: {$ref: '#/components/schemas/Id'}
        baseline: {$ref: '#/components/schemas/Id'}
        results:
          type: object
          description: By the keys of either run.
          additionalProperties: {$ref: '#/components/schemas/Change'}

    Change:
      type: object
      required: [before, after, change, reason]
      properties:
        variant: {type: string}
        class: {type: string}
        column: {type: string}
        group: {type: string}
        before: {$ref: '#/components/schemas/Value'}
        after: {$ref: '#/components/schemas/Value'}
        change: {enum: [better, worse, same, null], description: null if there is a reason.}
        reason: {$ref: '#/components/schemas/MaybeText'}
        parts:
          type: array
          description: Up to 200 variants, classes and groups that moved or cannot be compared, largest relative move first.
          items: {$ref: '#/components/schemas/Change'}
        part_count: {type: integer}

    ValueWarnings:
      type: array
      description: The warnings that block checks on this value. A group also has those of its result or variant.
      items:
        type: object
        required: [code, message]
        properties:
          code: {type: string}
          message: {type: string}

    Check:
      type: object
      description: A threshold as it was written, and what came of it.
      required: [metric, result, observed, verdict, reason]
      properties:
        metric: {type: string, description: A result's key.}
        min: {type: number}
        max: {type: number}
        max_degradation_percent: {type: number}
        max_gap: {type: number}
        max_regression: {type: number}
        max_regression_percent: {type: number}
        class: {$ref: '#/components/schemas/Label'}
        slice: {type: object, additionalProperties: {$ref: '#/components/schemas/Label'}}
        variant: {type: string}
        min_samples: {type: integer}
        confidence: {type: number}
        resamples: {type: integer}
        min_pass_rate: {type: number}
        name: {type: string}
        place:
          type: object
          description: What the threshold names, as the run's results spell it. "*" is every one.
          properties:
            variant: {type: string}
            class: {type: string}
            column: {type: string}
            group: {type: string}
        warnings: {type: array, items: {type: string}, description: The codes that made it or a part na.}
        pass_rate: {type: number, description: The share of its parts that pass.}
        part_count: {type: integer, description: '`parts` may list fewer.'}
        samples_behind: {type: [integer, 'null'], description: How many samples are behind it; null if they were not counted.}
        result: {type: string}
        subject: {type: string, description: 'What is checked, such as "map, class helmet".'}
        criterion: {type: string, description: 'The limits in words, such as "at least 0.5".'}
        observed: {$ref: '#/components/schemas/Value'}
        samples: {$ref: '#/components/schemas/Value'}
        verdict: {$ref: '#/components/schemas/Verdict'}
        reason: {type: string}
        interval: {$ref: '#/components/schemas/Interval'}
        parts:
          type: array
          items:
            type: object
            required: [observed, verdict, reason]
            properties:
              variant: {type: string}
              class: {type: string}
              group: {type: string}
              observed: {$ref: '#/components/schemas/Value'}
              samples: {$ref: '#/components/schemas/Value'}
              verdict: {$ref: '#/components/schemas/Verdict'}
              reason: {type: string}
              interval: {$ref: '#/components/schemas/Interval'}

    Interval:
      type: object
      properties:
        lower: {$ref: '#/components/schemas/Value'}
        upper: {$ref: '#/components/schemas/Value'}
        confidence: {type: number}
        method: {type: string}

    Sampling:
      type: [object, 'null']
      properties:
        size: {type: integer}
        seed: {type: integer}
        of: {type: integer}
        ids: {type: array, description: In a dry run., items: {type: [string, number]}}
        file_names: {type: array, description: In a dry run on images., items: {type: string}}

    Chart:
      type: object
      description: A detail that describes itself; its other members depend on its type.
      required: [type, title]
      additionalProperties: true
      properties:
        type: {type: string, enum: [lines, matrix, table, bars]}
        title: {type: string}
        result: {type: string}

    Sample:
      type: object
      required: [kind, result, variant, id, loss]
      properties:
        kind: {type: string, enum: [worst, broken, regressed]}
        check: {type: [integer, 'null'], description: The number of the check that it is behind.}
        total: {type: integer, description: How many samples its list really has.}
        class: {type: string}
        group: {type: string}
        result: {type: string}
        variant: {$ref: '#/components/schemas/MaybeText'}
        id: {type: [string, number]}
        loss: {$ref: '#/components/schemas/Value'}
        loss_is: {type: string}
        clean_loss: {$ref: '#/components/schemas/Value'}
        champion_loss: {$ref: '#/components/schemas/Value'}
        size: {type: array, items: {type: number}, description: The image's width and height.}
        normalized: {type: boolean, description: The shapes' coordinates are from 0 to 1.}
        shapes: {type: array, items: {type: object, additionalProperties: true}, description: The true and predicted shapes.}
        shapes_omitted: {type: integer}
        clean_shapes: {type: array, items: {type: object, additionalProperties: true}}
        champion_shapes: {type: array, items: {type: object, additionalProperties: true}}
        thumbnail: {type: string, description: A small JPEG of the image as a data URL.}
        clean_thumbnail: {type: string, description: The same before a variant's transform.}
        facts: {type: object, additionalProperties: true}

    # Models and uploads

    Model:
      type: object
      required: [name, runs, last_run, last_run_at, metrics, aliases]
      properties:
        policy: {$ref: '#/components/schemas/MaybeText', description: The one that covers it. Not in lists.}
        name: {type: string}
        runs: {type: integer}
        last_run: {$ref: '#/components/schemas/Id'}
        last_run_at: {$ref: '#/components/schemas/Time'}
        metrics: {type: array, description: The keys that have a history., items: {type: string}}
        aliases: {type: object, additionalProperties: {$ref: '#/components/schemas/Id'}}

    Point:
      type: object
      required: [run, created_at, value, verdict, limits, comparable, break_reason]
      properties:
        run: {$ref: '#/components/schemas/Id'}
        created_at: {$ref: '#/components/schemas/Time'}
        model_version: {$ref: '#/components/schemas/MaybeText'}
        metric: {type: string}
        version: {type: string}
        direction: {$ref: '#/components/schemas/Direction'}
        unit: {$ref: '#/components/schemas/MaybeText'}
        value: {$ref: '#/components/schemas/Value'}
        reason: {$ref: '#/components/schemas/MaybeText'}
        samples: {$ref: '#/components/schemas/Value'}
        verdict: {$ref: '#/components/schemas/Verdict'}
        config: {type: object, additionalProperties: true}
        truth_fingerprint: {$ref: '#/components/schemas/MaybeText'}
        basis: {$ref: '#/components/schemas/MaybeText'}
        warnings: {$ref: '#/components/schemas/ValueWarnings'}
        doubt: {type: string}
        protocol: {type: object, additionalProperties: true}
        units_with_predictions: {type: integer}
        complete: {type: boolean}
        limits:
          type: object
          description: The run's tightest limits on the whole clean value.
          properties:
            min: {type: number}
            max: {type: number}
        comparable: {type: boolean, description: With the point before it in time.}
        break_reason: {$ref: '#/components/schemas/MaybeText'}

    Alias:
      type: object
      required: [model, alias, run]
      properties:
        model: {type: string}
        alias: {type: string}
        run: {$ref: '#/components/schemas/Id'}

    Dataset:
      type: object
      required: [ref, name, bytes, created_at, links]
      properties:
        uploaded_by: {$ref: '#/components/schemas/MaybeText'}
        ref: {type: string, pattern: '^sha256:[0-9a-f]{64}$'}
        name: {$ref: '#/components/schemas/MaybeText'}
        bytes: {type: integer, format: int64}
        created_at: {$ref: '#/components/schemas/Time'}
        links: {$ref: '#/components/schemas/Links'}

    # The catalogue

    Manifest:
      type: object
      required: [name, display_name, description, version, kind, direction, metric_type,
                 scorer_contract, required_columns, accepts, config_schema, methodology,
                 score_semantics, worked_example, execution]
      properties:
        name: {type: string}
        display_name: {type: string}
        description: {type: string}
        version: {type: string}
        family: {type: string}
        family_display_name: {type: string}
        keywords: {type: array, items: {type: string}, description: Other names for the metric.}
        kind: {type: string, enum: [task, operational]}
        direction: {enum: [higher_is_better, lower_is_better, closer_to_zero, null], description: null if the config gives it.}
        metric_type: {type: string, enum: [pointwise, ranking, sequence, trajectory]}
        scorer_contract: {type: string}
        required_columns: {type: array, items: {type: string}}
        accepts:
          type: object
          properties:
            schemas: {type: array, items: {type: string}}
            task_types: {type: array, items: {type: string}}
        supports: {type: object, additionalProperties: {type: boolean}}
        config_schema: {type: object, description: JSON Schema., additionalProperties: true}
        methodology: {type: string}
        reference: {$ref: '#/components/schemas/MaybeText'}
        score_semantics: {type: object, additionalProperties: true}
        worked_example:
          type: object
          properties:
            job: {$ref: '#/components/schemas/JobRequest'}
            value: {type: number}
            explanation: {type: string}
        execution:
          type: object
          properties:
            processing_kind: {type: string}
            timeout_seconds: {type: number}
            emits_metric_family: {type: string}

    Transform:
      type: object
      required: [name, group, description, severities]
      properties:
        name: {type: string}
        group: {type: string}
        description: {type: string}
        random: {type: boolean}
        severities:
          type: array
          items:
            type: object
            properties:
              severity: {type: integer}
              parameters: {type: object, additionalProperties: true}

    # Lists

    RunList:
      type: object
      required: [items, next_cursor]
      properties:
        count: {type: integer, description: With count=true.}
        items: {type: array, items: {$ref: '#/components/schemas/Job'}}
        next_cursor: {$ref: '#/components/schemas/Cursor'}

    SampleList:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Sample'}}
        withheld: {type: string, description: Why this token sees no samples or plots.}
        total: {type: [integer, 'null'], description: 'How many there really are, listed or not; null if that is not known.'}
        next_cursor: {$ref: '#/components/schemas/Cursor'}

    ModelList:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Model'}}
        next_cursor: {$ref: '#/components/schemas/Cursor'}

    PointList:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Point'}}
        next_cursor: {$ref: '#/components/schemas/Cursor'}

    AliasList:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Alias'}}
        next_cursor: {$ref: '#/components/schemas/Cursor'}

    DatasetList:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Dataset'}}
        next_cursor: {$ref: '#/components/schemas/Cursor'}

    ManifestList:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Manifest'}}
        next_cursor: {$ref: '#/components/schemas/Cursor'}

    WarningList:
      type: object
      required: [items, next_cursor]
      properties:
        items:
          type: array
          items:
            type: object
            required: [code, effect, meaning, remedy]
            properties:
              code: {type: string}
              effect: {enum: [note, na, no_pass]}
              meaning: {type: string}
              remedy: {type: string}
        next_cursor: {$ref: '#/components/schemas/Cursor'}

    TransformList:
      type: object
      required: [items, next_cursor]
      properties:
        items: {type: array, items: {$ref: '#/components/schemas/Transform'}}
        next_cursor: {$ref: '#/components/schemas/Cursor'}

    # Shared parts

    Problem:
      type: object
      required: [type, title, status, code, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        code: {type: string, description: 'For programs, such as invalid_job or timeout.'}
        detail: {type: string}
        errors:
          type: array
          description: An invalid job's faults; the first 100.
          items:
            type: object
            required: [pointer, detail]
            properties:
              pointer: {type: string}
              detail: {type: string}

    MaybeProblem:
      oneOf: [{$ref: '#/components/schemas/Problem'}, {type: 'null'}]

    Health:
      type: object
      required: [status, version]
      properties:
        status: {type: string}
        version: {type: string}

    Status: {type: string, enum: [queued, running, completed, failed, cancelled]}
    Verdict: {type: string, enum: [pass, fail, na]}
    Direction: {type: string, enum: [higher_is_better, lower_is_better, closer_to_zero]}
    Value: {type: [number, 'null'], description: null where it is undefined.}
    Label: {type: [string, number, boolean]}
    Tags: {type: object, maxProperties: 64, additionalProperties: {$ref: '#/components/schemas/Label'}}
    Links: {type: object, additionalProperties: {type: string}}
    Id: {type: string, format: uuid}
    Time: {type: string, format: date-time}
    MaybeTime: {type: [string, 'null'], format: date-time}
    MaybeText: {type: [string, 'null']}
    Cursor: {type: [string, 'null'], description: null on the last page.}
