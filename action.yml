name: toolsweep check
description: Check MCP servers' tools for poisoning and missing annotations, and for changes since they were pinned

inputs:
  targets:
    description: One target or flag of `toolsweep check` on each line
    required: true
  pin:
    description: A pin file; any difference from it fails
  fail-on:
    description: The least severity that fails, or `none`. By default `high`
  profile:
    description: Another tool's rules and exit policy
  sarif:
    description: Write SARIF to this file, for code scanning

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find . -type f -not -path './target/*' -not -path './.git/*' -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "hash=${hash%% *}" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/toolsweep/bin" >>"$GITHUB_PATH"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/toolsweep
        key: toolsweep-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        rustup toolchain install 1.95 --profile minimal --no-self-update
        cargo +1.95 install --locked --path "$GITHUB_ACTION_PATH/cli" --root "$RUNNER_TEMP/toolsweep"
    # Saved now, because a finding fails the job, and a failed job saves no cache.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/toolsweep
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action"
      env:
        TARGETS: ${{ inputs.targets }}
        PIN: ${{ inputs.pin }}
        FAIL_ON: ${{ inputs.fail-on }}
        PROFILE: ${{ inputs.profile }}
        SARIF: ${{ inputs.sarif }}
