# Save as .github/workflows/preview.yaml. The report goes to the job summary, which needs no write access, so it also
# works for pull requests from forks. Where the token may write, it becomes a comment as well.
name: AWS preview

on:
  pull_request:

permissions:
  contents: read
  pull-requests: write # Without this line there is the summary, and no comment.

concurrency:
  group: aws-preview-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  preview:
    runs-on: ubuntu-latest
    steps:
      # This checks out the pull request merged into its target, so HEAD^1 is the target.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Install ackord
        # The URL of the tarball that npm pack makes of the version that your cluster runs.
        run: npm install --global "$ACKORD_PACKAGE"
        env:
          ACKORD_PACKAGE: ${{ vars.ACKORD_PACKAGE }}
      - name: Preview
        run: ackord preview network --base HEAD^1 --format markdown --comment >> "$GITHUB_STEP_SUMMARY"
        env:
          GITHUB_TOKEN: ${{ github.token }}
