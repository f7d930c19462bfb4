# Save as .github/workflows/preview.yaml. The report goes to the job summary and the findings onto the changed lines.
# Neither needs write access or a repository variable, so both work for pull requests from forks. Where the token may
# write, the report becomes a comment as well.
name: AWS preview

on:
  pull_request:

permissions:
  contents: read
  pull-requests: write # Without this line there is no comment.

concurrency:
  group: aws-preview-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  # The URL of the tarball that npm pack makes of the version that your cluster runs.
  ACKORD_PACKAGE: https://packages.example.com/ackord-0.1.0.tgz
  # The versions that your Argo CD ships, which `argocd version` prints. Another can render other objects.
  HELM_VERSION: v3.19.0
  KUSTOMIZE_VERSION: v5.8.1

jobs:
  preview:
    runs-on: ubuntu-latest
    steps:
      # This checks out the pull request merged into its target, so HEAD^1 is the target.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # With every tag and branch that an Application names.
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Install ackord, Helm and Kustomize
        shell: bash
        run: |
          npm install --global "$ACKORD_PACKAGE"
          mkdir "$RUNNER_TEMP/bin" && cd "$RUNNER_TEMP/bin" && pwd >> "$GITHUB_PATH"
          curl -fsSL "https://get.helm.sh/helm-$HELM_VERSION-linux-amd64.tar.gz" | tar -xz --strip-components=1 linux-amd64/helm
          curl -fsSL "https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize/$KUSTOMIZE_VERSION/kustomize_${KUSTOMIZE_VERSION}_linux_amd64.tar.gz" | tar -xz
      - name: Preview
        run: >-
          ackord preview --app argocd --base HEAD^1 --fail-on opened-to-internet
          --format markdown --comment --github-annotations >> "$GITHUB_STEP_SUMMARY"
        env:
          GITHUB_TOKEN: ${{ github.token }}
