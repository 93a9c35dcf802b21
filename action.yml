name: Wherry plan
description: Says what a pull request will do to the workloads of a Kubernetes repository.

inputs:
  paths:
    description: The folders or files to plan, one on each line.
    default: .
  base:
    description: The commit to start from.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  arguments:
    description: Further arguments for `wherry plan`, one on each line, such as `--prune` or `--render=helmfile template`.
    default: ""
  fail-on:
    description: The lowest severity that fails the step. One of error, warning and never.
    default: error
  comment:
    description: Whether to post the report on the pull request. A later run edits the same comment.
    default: "true"
  token:
    description: The token that posts the comment.
    default: ${{ github.token }}

outputs:
  report:
    description: The path of the report, in markdown.
    value: ${{ steps.plan.outputs.report }}
  sarif:
    description: The path of the findings, in SARIF.
    value: ${{ steps.plan.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Build Wherry
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --no-audit --no-fund

    - name: Plan
      id: plan
      shell: bash
      env:
        PLAN_PATHS: ${{ inputs.paths }}
        PLAN_BASE: ${{ inputs.base }}
        PLAN_ARGUMENTS: ${{ inputs.arguments }}
        PLAN_FAIL_ON: ${{ inputs.fail-on }}
      run: '"$GITHUB_ACTION_PATH/action/plan"'

    # A pull request from a fork gets a token that cannot comment. Its report is in the job's summary.
    - name: Comment
      if: >-
        !cancelled() && steps.plan.outputs.report && inputs.comment == 'true'
        && github.event.pull_request.head.repo.full_name == github.repository
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        PLAN_REPORT: ${{ steps.plan.outputs.report }}
        PLAN_PULL_REQUEST: ${{ github.event.pull_request.number }}
      run: '"$GITHUB_ACTION_PATH/action/comment"'
