# For a parent chart's `condition`.
enabled: true
# Objects are named RELEASE-parsefleet-*. The first replaces `parsefleet`, and the second all that precedes the last part.
# A change makes new objects, and so new Secrets and an empty bundled MinIO.
nameOverride: ""
fullnameOverride: ""
# For every object and every pod. No selector uses them.
commonLabels: {}
commonAnnotations: {}
# More manifests, as maps or as text. Each is a template.
extraObjects: []

global:
  # A mirror, such as registry.corp.example/team. It takes the place of the registry in every image's name.
  imageRegistry: ""
  # Names of Secrets.
  imagePullSecrets: []

# For the four services, the web app and the Jobs. `make push` publishes it, and a chart that points to it.
image:
  repository: parsefleet
  # By default, the chart's appVersion. A digest wins over a tag.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
  # For every pod but the gateway's, from the same repository (docs/reference/images.md).
  # By default its tag is appVersion-slim. If you name only the image above, that one serves every pod.
  slim: {tag: "", digest: ""}
# As global.imagePullSecrets, and added to them.
imagePullSecrets: []

# debug, info, warning or error.
logLevel: info

# Names of Secrets that you make. Each of their keys becomes an environment variable.
keys:
  # For the gateway alone: REDUCTO_API_KEY, EXTEND_API_KEY and so on.
  vendors: ""
  # For the reader and the judge alone: OPENAI_API_KEY, or each role's own.
  models: ""
  # For the Jobs alone: HF_TOKEN.
  datasets: ""

# The production store. Turn `minio` off to use it.
s3:
  # Such as https://s3.eu-west-1.amazonaws.com.
  endpoint: ""
  bucket: parsefleet
  prefix: ""
  region: us-east-1
  # A Secret with the two keys named below. If it is set, the bundled MinIO takes it too.
  existingSecret: ""
  accessKeyName: access-key
  secretKeyName: secret-key
  # In place of a Secret, use the role that is bound to the pods' service accounts.
  workloadIdentity: false
  # The server-side encryption that every write asks for. With none, the bucket's default applies.
  sse:
    # SSE-KMS or SSE-S3.
    type: ""
    # A key's id or ARN, which implies SSE-KMS. Without it, SSE-KMS takes the service's own key.
    kmsKeyId: ""

# A store for trials: one pod, one volume, no TLS, and an image that no longer gets security fixes.
minio:
  enabled: true
  image:
    repository: quay.io/minio/minio
    tag: RELEASE.2025-09-07T16-13-09Z
    digest: ""
    pullPolicy: IfNotPresent
  # Neither can change after the install. The volume outlives `helm uninstall`.
  size: 20Gi
  storageClass: ""
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}

# Every RPC but health needs the token. The chart makes one, and keeps it over upgrades.
token:
  existingSecret: ""
  key: token

# TLS for gRPC. Without a Secret of your own, the chart makes a certificate for ten years, and keeps it over upgrades.
tls:
  enabled: false
  # With tls.crt, tls.key and ca.crt, as cert-manager writes them.
  existingSecret: ""
  # A DNS name in that certificate. All four services answer to it.
  name: ""

proxy:
  http: ""
  https: ""
  # In their place, for a proxy with a login: a Secret with HTTP_PROXY and HTTPS_PROXY.
  existingSecret: ""
  # Hosts and domains to reach directly. The cluster's own are added.
  noProxy: []

# A ConfigMap with certificates to trust besides the public ones, for a proxy, the store or your own parsers.
privateCA:
  configMap: ""
  key: ca.crt

# The two sections of the operator's file (docs/reference/arms.md), and your own prices (docs/reference/money.md).
arms: {}
vendors: {}
prices: {}
# What a processor core costs you for an hour, which prices the arms that you host. Null is 0.05.
coreHourUsd: null

spend:
  # A run with a higher cap needs an approval id.
  approvalOverUsd: null
  # The most that all runs may spend in a month.
  monthlyCeilingUsd: null

# The teams that share this release, by name in lower case. If one has a budget, every paid run must name a team.
teams: {}
#  legal:
#    # The most that its runs may spend in a month. It may not be above the ceiling.
#    monthlyBudgetUsd: 500
#    # Who may submit, resume and cancel its runs, as in `roles`.
#    runners: [{kind: Group, name: legal}]

# Each becomes a CronJob. Every firing is a run of its own, named as its Job is, under the spec's cap.
# It is gated against a named baseline. If there is none of that name, the first complete run becomes it.
schedules: []
#  - name: monthly
#    schedule: "0 3 1 * *"
#    timeZone: Etc/UTC
#    suspend: false
#    spec:
#      dataset: store://contracts
#      arms: [strike, reducto, extend]
#      max_cost_usd: 50
#      baseline: monthly  # By default, the schedule's name.

# A CronJob that purges old runs and pushed datasets, for good. It spares the runs that baselines stand for,
# what schedules use, and runs that are running or waiting. The spend and the audit log stay.
retention:
  enabled: false
  # In hours, days or weeks, such as 36h, 90d or 52w.
  olderThan: 90d
  schedule: "30 4 * * *"
  timeZone: Etc/UTC
  suspend: false

# Who has which role: the subjects of a RoleBinding, such as {kind: Group, name: platform}. Each role may do all that
# those before it may. You can also bind the chart's Roles yourself: see docs/reference/access.md.
roles:
  viewer: []  # Boards and spend, with nothing from the documents.
  reviewer: []  # Answers a review's items, and sees their pages.
  analyst: []  # Reads and exports everything.
  runner: []  # Pushes datasets, and submits and cancels runs of no team. A team's are in `teams.NAME.runners`.
  admin: []  # Runs for any team, moves baselines, purges, and reads the audit log.

# Admins who may also create Jobs themselves and read the shared token, as the command line of 0.1.0 does.
# Whoever can create a Job in the namespace can mount any of its Secrets.
submitters: []

gateway:
  replicas: 1
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 4Gi}
  # By CPU, in place of `replicas`. It needs metrics-server.
  autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 4, targetCPUUtilizationPercentage: 75}
  # How long running calls get when a pod stops. A paid call that blocks, and is cut off, is bought again.
  graceSeconds: 300
  # Every component also takes `image`, and each of the pod settings at the end of this file. For example:
  # image: {repository: registry.corp.example/parsefleet-arms}
  # nodeSelector: {pool: parsers}
  # env: {PARSEFLEET_PDF_WORKERS: "8"}  # A core each. The gateway and the scorer have 2 unless you set it.

# These three take the same settings as the gateway.
reader:
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 192Mi}
    limits: {memory: 1Gi}
  autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 4, targetCPUUtilizationPercentage: 75}
  graceSeconds: 200
judge:
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 192Mi}
    limits: {memory: 1Gi}
  autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 4, targetCPUUtilizationPercentage: 75}
  graceSeconds: 200
scorer:
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 512Mi}
    limits: {memory: 4Gi}
  autoscaling: {enabled: false, minReplicas: 1, maxReplicas: 4, targetCPUUtilizationPercentage: 75}
  graceSeconds: 25

# The web app: runs, explorers, reviews and spend, for people without a kubeconfig (docs/guides/web-app.md).
# Its pods get no vendor key, no store key and no cloud role, and their token can only read the scorer and store reviewers' answers.
web:
  enabled: false
  # Where people reach it, such as https://parsefleet.corp.example. Runs and alerts link to it.
  url: ""
  # Register URL/sign-in/callback with your OpenID Connect provider.
  oidc:
    issuer: ""
    clientId: ""
    # A Secret with the client's secret, under the key below.
    existingSecret: ""
    key: client-secret
    # Besides openid. Okta and Dex send groups only if you add `groups`.
    scopes: [profile, email]
    # The claim that lists a person's groups. A nested one is written as realm_access.roles.
    groupsClaim: groups
  # The groups that have each role. Nobody else gets in.
  roles:
    # Boards and spend, and nothing from the documents.
    viewer: []
    # What a viewer sees, and the items of a review with their pages, which they answer.
    reviewer: []
    # Everything, reviews too.
    analyst: []
  sessionSeconds: 28800
  # With web-token and session-key. Without it, the chart makes them.
  existingSecret: ""
  # For the host of `url`.
  ingress:
    enabled: false
    className: ""
    annotations: {}
    # The certificate's Secret, if the Ingress ends TLS.
    tlsSecret: ""
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 1Gi}

# Every Job: runs, schedules, retention and `helm test`.
job:
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 4Gi}
  # Resumes after a crash or an outage. An eviction uses up none. Bad input, a reached cap and a tripped gate get none.
  backoffLimit: 4
  # Also ends a Job whose pod never starts, so that it cannot hold up a schedule.
  activeDeadlineSeconds: 172800
  ttlSecondsAfterFinished: 604800

networkPolicy:
  enabled: true
  # Peers that may call the services, besides the release's own Jobs. The command line needs no rule.
  grpcFrom: []
  # Peers that may reach the web app, such as your ingress controller. With none, any may.
  webFrom: []
  # Peers that may scrape /metrics.
  metricsFrom:
    - namespaceSelector: {}
  # If there are any, pods may reach only these, DNS and each other.
  egress: []
  # With those, the rules by which the scorer and the Job that fills the Secrets reach the API server.
  # By default, any address on ports 443 and 6443.
  apiServerEgress: []

monitoring:
  # prometheus.io/* on the pods. A ServiceMonitor takes their place, so that nothing is counted twice.
  annotations: true
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
    # As in the endpoint of a ServiceMonitor. The dashboards and the alerts need the labels that the metrics come with.
    relabelings: []
    metricRelabelings: []
  alerts:
    # A ConfigMap with a rules file, for a plain Prometheus.
    enabled: true
    # The same rules, for the Prometheus operator.
    prometheusRule: false
    labels: {}
    # The URL of your own copy of the runbook. Empty is the page that the release serves: in the web app, or else within the cluster.
    runbookUrl: ""
    # Changes to single alerts, by name (docs/reference/monitoring.md).
    rules: {}
    #  ParsefleetParseTimeUp: {enabled: false}
    #  ParsefleetJobFailed: {labels: {severity: critical}, annotations: {owner: platform}, for: 5m}
  dashboards:
    enabled: true
    # Where Grafana's sidecar looks, if not in every namespace.
    namespace: ""
    labels:
      grafana_dashboard: "1"
    annotations: {}

# Pod settings. Each can also be set under gateway, reader, judge, scorer, web, minio or job (docs/reference/chart.md).

# These reach the four services and the Jobs, but not the web app or MinIO. A component's own are added to them.
# `env` is a container's list, or a map whose values are text or {valueFrom: ...}. A key may come only through valueFrom.
# Parse times are compared only within one PARSEFLEET_ENVIRONMENT, which is NAMESPACE/RELEASE unless you set it here.
# env: {}
envFrom: []
# In a Job they become native sidecars, so that it still ends.
sidecars: []
initContainers: []
extraVolumes: []
extraVolumeMounts: []
serviceAccount:
  # With false, `name` is one that exists.
  create: true
  # By default, each component has its own.
  name: ""
  annotations: {}
# The same as serviceAccount.annotations.
serviceAccountAnnotations: {}

# These reach every pod. A component's own replaces them.
nodeSelector: {}
tolerations: []
affinity: {}
# One without a labelSelector selects the component's own pods.
topologySpreadConstraints: []
priorityClassName: ""
runtimeClassName: ""

# These reach every pod. A component's own are merged in, key by key.
podAnnotations: {}
podLabels: {}
# For the chart's containers, which start from a read-only root, no capabilities and no privilege escalation.
securityContext: {}
# On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

clusterDomain: cluster.local
