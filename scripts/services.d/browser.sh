# shellcheck shell=bash
# Chromium, and Playwright to drive it. Each test starts its own browser. Exports:
#   HOTLOOP_TEST_CHROMIUM   the browser; set it beforehand to use another than the one on PATH
#   HOTLOOP_TEST_PYTHON     a Python that has Playwright

install_browser() {
  if ! command -v "${HOTLOOP_TEST_CHROMIUM:-chromium}" >/dev/null; then
    local as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq --yes --no-install-recommends chromium fonts-dejavu-core
  fi
  if [[ ! -e $TOOLS/playwright/.installed ]]; then
    python3 -m venv "$TOOLS/playwright"
    "$TOOLS/playwright/bin/pip" install --quiet 'playwright>=1.50,<2'
    touch "$TOOLS/playwright/.installed"
  fi
}

start_browser() {
  publish HOTLOOP_TEST_CHROMIUM "$(command -v "${HOTLOOP_TEST_CHROMIUM:-chromium}")"
  publish HOTLOOP_TEST_PYTHON "$TOOLS/playwright/bin/python"
}

stop_browser() { :; }
