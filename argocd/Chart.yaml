# This directory is the chart, so that Helm and Kustomize share one copy of crds/.
apiVersion: v2
name: ackord
description: The ackord controller, its CRDs and its RBAC.
version: 0.1.0
appVersion: 0.1.0
