name: hotloop
description: Fail the job when a Kubernetes controller's log shows it looping, and say why in the pull request
branding:
  icon: repeat
  color: red

inputs:
  paths:
    description: Logs, folders, archives, globs or URLs to scan, one a line
    required: true
  fail-on:
    description: The least severity that fails the job (error, warning or never); by default that of the config, or error
  max-noop-rate:
    description: The budget of no-op passes for each object, such as 2/min
  baseline:
    description: A JSON report; only what is new or clearly worse fails
  config:
    description: The config file, by default hotloop.toml
  args:
    description: More arguments for hotloop, separated by spaces or line ends
  reports:
    description: The folder to write hotloop.json, hotloop.html, hotloop.sarif and junit_hotloop.xml to
    default: hotloop-reports

outputs:
  status:
    description: 0 if the gate passed, 1 if it failed, 2 if an input could not be read in full
    value: ${{ steps.scan.outputs.status }}

runs:
  using: composite
  steps:
    - name: Install hotloop
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action/install.sh"
    - name: Scan
      id: scan
      shell: bash
      # Inputs reach the script as variables, so that none is read as shell code.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_MAX_NOOP_RATE: ${{ inputs.max-noop-rate }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REPORTS: ${{ inputs.reports }}
      run: bash "$GITHUB_ACTION_PATH/packaging/action/scan.sh"
