# Add to .gitlab-ci.yml, and set two CI/CD variables:
#   ACKORD_PACKAGE  the URL of the tarball that npm pack makes of the version that your cluster runs
#   GITLAB_TOKEN    a project access token with the api scope. Without one, drop --comment; the log has the report.
aws-preview:
  image: node:24
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  script:
    - npm install --global "$ACKORD_PACKAGE"
    # A merged results pipeline builds on the target's head; any other, on the commit that the branch left.
    - ackord preview network --base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" --comment
