# Required. The name in every owner tag. A cluster that is rebuilt under the same name finds its resources.
clusterID: ''
# Required. The region of objects that name none.
region: ''

image:
  # Required. Where you pushed the image.
  repository: ''
  # By default the chart's appVersion.
  tag: ''
imagePullSecrets: []

# With any, the controller watches only these and gets a Role in each, in place of its ClusterRole.
watchNamespaces: []
# The UID of Namespace kube-system. With watchNamespaces, setting it leaves no cluster-wide RBAC at all;
# the namespaces' own annotations, such as their default region, then have no effect.
holderID: ''

# The longest that ackord/keep-drift-until lasts, by default 24h. '0' forbids it.
maxKeepDrift: ''

# Serve FieldExports. This grants get and patch on the ConfigMaps of every watched namespace.
fieldExports: true
# Record outcomes on ALB Ingresses that opt in.
ingressHealth: false
# Fill in the ids of SecurityGroupPolicies that name their groups. This grants patch on those of every watched namespace.
securityGroupPolicies: false

# More controllers, each for the objects whose label ackord/shard names it, such as {edge: 1, payments: 2}. A number is
# that shard's weight in the AWS rate share. The shard `default` takes all other objects, and weighs 1 unless listed.
shards: {}

# See `ackord controller --help`.
extraArgs: []
extraEnv: []

serviceAccount:
  # Such as eks.amazonaws.com/role-arn.
  annotations: {}

# For each shard.
replicas: 2
resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 384Mi}
podAnnotations: {}
priorityClassName: ''
nodeSelector: {}
tolerations: []
