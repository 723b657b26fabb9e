# shellcheck shell=bash
# actionlint, with the shellcheck that it runs on each step. Exports:
#   HOTLOOP_TEST_LINTERS   the folder that holds both

install_actionlint() {
  conda_install actionlint actionlint shellcheck
}

start_actionlint() {
  publish HOTLOOP_TEST_LINTERS "$TOOLS/actionlint/bin"
}

stop_actionlint() { :; }
