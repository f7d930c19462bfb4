# Add to .gitlab-ci.yml. The report is in the job's log, and its findings in the merge request's code quality widget.
# With a CI/CD variable GITLAB_TOKEN, a project access token with the api scope, the report becomes a comment as well.
aws-preview:
  image: node:24
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
    # The URL of the tarball that npm pack makes of the version that your cluster runs.
    ACKORD_PACKAGE: https://packages.example.com/ackord-0.1.0.tgz
    # The versions that your Argo CD ships, which `argocd version` prints. Another can render other objects.
    HELM_VERSION: v3.19.0
    KUSTOMIZE_VERSION: v5.8.1
  before_script:
    - npm install --global "$ACKORD_PACKAGE"
    - curl -fsSL "https://get.helm.sh/helm-$HELM_VERSION-linux-amd64.tar.gz" | tar -xz -C /usr/local/bin --strip-components=1 linux-amd64/helm
    - curl -fsSL "https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize/$KUSTOMIZE_VERSION/kustomize_${KUSTOMIZE_VERSION}_linux_amd64.tar.gz" | tar -xz -C /usr/local/bin
    - git fetch --tags origin # With every tag and branch that an Application names.
  script:
    # A merged results pipeline builds on the target's head; any other, on the commit that the branch left.
    - >-
      ackord preview --app argocd --base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}"
      --fail-on opened-to-internet --code-quality code-quality.json ${GITLAB_TOKEN:+--comment}
  artifacts:
    when: always
    reports:
      codequality: code-quality.json
