name: limen
description: Run a step in a sandbox, and fail if it does anything that its baseline does not list
inputs:
  run:
    description: The commands to run, for bash
    required: true
  baseline:
    description: A file written by `limen baseline`
    default: ''
  fail-on:
    description: alert, notice or any. The default is any with a baseline, and alert without
    default: ''
  options:
    description: More options for limen, one a line, each with its value and no quotes
    default: ''
  working-directory:
    description: The project's folder
    default: .
outputs:
  sarif:
    description: The path of the findings, for github/codeql-action/upload-sarif
    value: ${{ steps.run.outputs.sarif }}
  summary:
    description: The path of the Markdown report, for a pull request comment
    value: ${{ steps.run.outputs.summary }}
  record:
    description: The path of the run's record
    value: ${{ steps.run.outputs.record }}
runs:
  using: composite
  steps:
    - name: Install limen
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install"'
    # Inputs travel as variables. None is ever pasted into a script.
    - name: Run in the sandbox
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_RUN: ${{ inputs.run }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_OPTIONS: ${{ inputs.options }}
      run: '"$GITHUB_ACTION_PATH/run"'
