# The manifest of the kubectl plugin. packaging/krew.sh fills it in for a release.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: hotloop
spec:
  version: "@TAG@"
  homepage: "@HOMEPAGE@"
  shortDescription: Find reconcile loops in controller logs
  description: |
    Reads the logs of Kubernetes controllers and says whether anything is
    looping, how badly, and why: no-op and hot loops, repeated errors and
    conflicts, flapping conditions, stuck passes and restarts. It only reads.
  platforms:
    - selector:
        matchLabels: {os: linux, arch: amd64}
      uri: "@HOMEPAGE@/releases/download/@TAG@/hotloop-linux-amd64.tar.gz"
      sha256: "@linux-amd64@"
      bin: hotloop
    - selector:
        matchLabels: {os: linux, arch: arm64}
      uri: "@HOMEPAGE@/releases/download/@TAG@/hotloop-linux-arm64.tar.gz"
      sha256: "@linux-arm64@"
      bin: hotloop
    - selector:
        matchLabels: {os: darwin, arch: arm64}
      uri: "@HOMEPAGE@/releases/download/@TAG@/hotloop-darwin-arm64.tar.gz"
      sha256: "@darwin-arm64@"
      bin: hotloop
