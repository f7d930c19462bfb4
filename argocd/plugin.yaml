apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: ackord
spec:
  # There is no discovery rule, so an Application must name this plugin. If the sidecar is down, its render then fails;
  # a discovered plugin would fall back to native rendering and drop the waves.
  # There is no version either: it would become part of the name that Applications use.
  generate:
    command: [ackord]
    args: [render, --output, json]
  # As in a native Kustomize source, the repository's credentials also fetch its private Git bases.
  provideGitCreds: true
  parameters:
    static:
      - name: waves
        title: Derive sync waves
        tooltip: Put our objects in one wave, after what they need and before workloads.
        itemType: boolean
        string: 'true'
      - name: gate
        title: Add the gate hook
        tooltip: Add a hook after our objects, so that Argo CD waits for them even in the last wave, and the list of members.
        itemType: boolean
        string: 'true'
      - name: tests
        title: Run the tests in Git
        tooltip: A failure refuses the render. Turn it off only in an emergency.
        itemType: boolean
        string: 'true'
      - name: prune-last
        title: Prune last
        tooltip: Add PruneLast=true to our objects' sync options.
        itemType: boolean
        string: 'true'
      - name: ack-compatible
        title: Stay compatible with ACK
        tooltip: Refuse fields and kinds that ACK's API lacks.
        itemType: boolean
        string: 'false'
      - name: source
        title: Source type
        tooltip: directory, helm or kustomize. Detected when empty.
      - name: recurse
        title: 'Directory: recurse'
        tooltip: Read subdirectories too.
        itemType: boolean
        string: 'false'
      - name: include
        title: 'Directory: include'
        tooltip: Read only the files that match this glob.
      - name: exclude
        title: 'Directory: exclude'
        tooltip: Skip the files that match this glob.
      - name: helm-release-name
        title: 'Helm: release name'
        tooltip: Defaults to the Application's name.
      - name: helm-namespace
        title: 'Helm: namespace'
        tooltip: Defaults to the destination namespace.
      - name: helm-value-files
        title: 'Helm: values files'
        tooltip: Paths from the chart, or from the repository's top with a leading /.
        collectionType: array
      - name: helm-ignore-missing-value-files
        title: 'Helm: ignore missing values files'
        itemType: boolean
        string: 'false'
      - name: helm-values
        title: 'Helm: inline values'
        tooltip: YAML, applied after the values files.
      - name: helm-set
        title: 'Helm: --set'
        collectionType: map
      - name: helm-set-string
        title: 'Helm: --set-string'
        collectionType: map
      - name: helm-set-file
        title: 'Helm: --set-file'
        collectionType: map
      - name: helm-skip-crds
        title: 'Helm: skip CRDs'
        itemType: boolean
        string: 'false'
      - name: helm-skip-tests
        title: 'Helm: skip tests'
        itemType: boolean
        string: 'false'
      - name: helm-skip-schema-validation
        title: 'Helm: skip schema validation'
        itemType: boolean
        string: 'false'
      - name: helm-kube-version
        title: 'Helm: Kubernetes version'
        tooltip: Defaults to the destination cluster's.
      - name: helm-api-versions
        title: 'Helm: API versions'
        tooltip: Defaults to the destination cluster's.
        collectionType: array
      - name: kustomize-name-prefix
        title: 'Kustomize: name prefix'
      - name: kustomize-name-suffix
        title: 'Kustomize: name suffix'
      - name: kustomize-images
        title: 'Kustomize: images'
        tooltip: Such as nginx=nginx:1.29.
        collectionType: array
      - name: kustomize-replicas
        title: 'Kustomize: replicas'
        tooltip: A count for each name.
        collectionType: map
      - name: kustomize-common-labels
        title: 'Kustomize: labels'
        collectionType: map
      - name: kustomize-label-without-selector
        title: 'Kustomize: keep labels out of selectors'
        itemType: boolean
        string: 'false'
      - name: kustomize-label-include-templates
        title: 'Kustomize: put those labels in templates'
        itemType: boolean
        string: 'false'
      - name: kustomize-force-common-labels
        title: 'Kustomize: overwrite labels'
        itemType: boolean
        string: 'false'
      - name: kustomize-common-annotations
        title: 'Kustomize: annotations'
        collectionType: map
      - name: kustomize-force-common-annotations
        title: 'Kustomize: overwrite annotations'
        itemType: boolean
        string: 'false'
      - name: kustomize-common-annotations-envsubst
        title: 'Kustomize: expand variables in annotations'
        itemType: boolean
        string: 'false'
      - name: kustomize-namespace
        title: 'Kustomize: namespace'
      - name: kustomize-patches
        title: 'Kustomize: patches'
        tooltip: A YAML list, added to the kustomization's patches.
      - name: kustomize-components
        title: 'Kustomize: components'
        tooltip: Paths from the kustomization.
        collectionType: array
      - name: kustomize-ignore-missing-components
        title: 'Kustomize: ignore missing components'
        itemType: boolean
        string: 'false'
