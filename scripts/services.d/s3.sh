# shellcheck shell=bash
# SeaweedFS as an S3 server, with the buckets `private` and `public`; anyone may read `public`.
#
# Exports HOTLOOP_TEST_S3_ENDPOINT, HOTLOOP_TEST_S3_KEY and HOTLOOP_TEST_S3_SECRET.

install_s3() {
  conda_install seaweedfs seaweedfs
}

start_s3() {
  local dir=$SERVICES/s3
  if ! running "$dir/weed"; then
    stop_s3
    mkdir -p "$dir/data"
    start_seaweedfs "$dir"
  fi
  publish HOTLOOP_TEST_S3_ENDPOINT "$(<"$dir/endpoint")"
  publish HOTLOOP_TEST_S3_KEY tester
  publish HOTLOOP_TEST_S3_SECRET "$(<"$dir/secret")"
}

start_seaweedfs() {
  local dir=$1 port part bucket ports=()
  port=$(free_port)
  echo "http://127.0.0.1:$port" >"$dir/endpoint"
  openssl rand -hex 16 >"$dir/secret"
  cat >"$dir/identities.json" <<IDENTITIES
{"identities": [
  {"name": "tester", "actions": ["Admin", "Read", "List", "Write"],
   "credentials": [{"accessKey": "tester", "secretKey": "$(<"$dir/secret")"}]},
  {"name": "anonymous", "actions": ["Read:public", "List:public"]}
]}
IDENTITIES
  for part in master volume filer; do
    ports+=("-$part.port=$(free_port)" "-$part.port.grpc=$(free_port)")
  done
  launch "$dir/weed" "$TOOLS/seaweedfs/bin/weed" server -dir="$dir/data" \
    -ip=127.0.0.1 -ip.bind=127.0.0.1 "${ports[@]}" \
    -master.telemetry=false -master.volumeSizeLimitMB=256 -volume.max=64 \
    -s3 -s3.port="$port" -s3.port.grpc="$(free_port)" -s3.port.iceberg=0 \
    -s3.config="$dir/identities.json"
  for bucket in private public; do
    await "$dir/weed" s3_put "$dir" "$bucket"
    # The first write has the server make the bucket's volumes.
    await "$dir/weed" s3_put "$dir" "$bucket/ready" --upload-file "$dir/endpoint"
  done
}

# s3_put DIR PATH [CURL-OPTION...]
s3_put() {
  curl --silent --fail --noproxy '*' --request PUT --aws-sigv4 aws:amz:us-east-1:s3 \
    --user "tester:$(<"$1/secret")" --header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' \
    "${@:3}" "$(<"$1/endpoint")/$2"
}

stop_s3() {
  halt "$SERVICES/s3/weed"
  rm -rf "$SERVICES/s3"
}
