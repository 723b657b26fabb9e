# shellcheck shell=bash
# etcd and a kube-apiserver, with kubelet.py as the log endpoint of the one node, `node-1`.
# There is no scheduler or controller manager: tests create pods and write their status.
#
# HOTLOOP_AUDIT_POLICY names the audit policy to start with; by default requests are logged as
# metadata. Exports:
#   HOTLOOP_TEST_KUBECONFIG   as admin; beside it, kubeconfig-NAME for `operator` and `rival`,
#                             who may do anything, and `reader`, who may do nothing yet
#   HOTLOOP_TEST_KUBECTL      kubectl
#   HOTLOOP_TEST_AUDIT_LOG    the API server's audit log
#   HOTLOOP_TEST_POD_LOGS     the folder that kubelet.py serves

install_cluster() {
  conda_install kubernetes 'kubernetes-server=1.34' 'kubernetes-client=1.34' etcd
}

# cluster_user DIR PORT FILE USER GROUP
cluster_user() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,$4,$4,$5" >>"$1/tokens.csv"
  cat >"$1/$3" <<KUBECONFIG
apiVersion: v1
kind: Config
current-context: loopback
contexts:
  - {name: loopback, context: {cluster: loopback, user: me}}
clusters:
  - name: loopback
    cluster: {server: "https://127.0.0.1:$2", certificate-authority: "$1/certs/apiserver.crt"}
users:
  - {name: me, user: {token: "$token"}}
KUBECONFIG
}

start_cluster() {
  local dir=$SERVICES/cluster bin=$TOOLS/kubernetes/bin
  if ! { running "$dir/etcd" && running "$dir/apiserver" && running "$dir/kubelet"; }; then
    stop_cluster
    mkdir -p "$dir/pod-logs"
    start_control_plane "$dir" "$bin"
    start_node "$dir" "$bin"
  fi
  publish HOTLOOP_TEST_KUBECONFIG "$dir/kubeconfig"
  publish HOTLOOP_TEST_KUBECTL "$bin/kubectl"
  publish HOTLOOP_TEST_AUDIT_LOG "$dir/audit.jsonl"
  publish HOTLOOP_TEST_POD_LOGS "$dir/pod-logs"
}

start_control_plane() {
  local dir=$1 bin=$2 etcd peer port
  etcd=http://127.0.0.1:$(free_port) peer=http://127.0.0.1:$(free_port) port=$(free_port)
  cluster_user "$dir" "$port" kubeconfig admin system:masters
  cluster_user "$dir" "$port" kubeconfig-operator system:serviceaccount:operators:operator system:masters
  cluster_user "$dir" "$port" kubeconfig-rival system:serviceaccount:tools:rival system:masters
  cluster_user "$dir" "$port" kubeconfig-reader reader readers
  openssl genrsa -out "$dir/accounts.key" 2048 2>/dev/null
  cat >"$dir/audit-policy.yaml" <<POLICY
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: None, users: ["system:apiserver"]}
  - {level: Metadata}
POLICY

  launch "$dir/etcd" "$bin/etcd" --data-dir "$dir/etcd-data" \
    --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
  await "$dir/etcd" curl --silent --fail --noproxy '*' "$etcd/health"
  # Pods are admitted without a service account, since nothing here would create one.
  launch "$dir/apiserver" "$bin/kube-apiserver" --etcd-servers "$etcd" \
    --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$port" \
    --cert-dir "$dir/certs" --endpoint-reconciler-type none --service-cluster-ip-range 10.0.0.0/24 \
    --token-auth-file "$dir/tokens.csv" --authorization-mode RBAC \
    --disable-admission-plugins ServiceAccount --service-account-issuer "https://127.0.0.1:$port" \
    --service-account-key-file "$dir/accounts.key" --service-account-signing-key-file "$dir/accounts.key" \
    --audit-log-path "$dir/audit.jsonl" --audit-log-maxsize 1000 \
    --audit-policy-file "${HOTLOOP_AUDIT_POLICY:-$dir/audit-policy.yaml}"
  await "$dir/apiserver" "$bin/kubectl" --kubeconfig "$dir/kubeconfig" get --raw /readyz
}

start_node() {
  local dir=$1 bin=$2 port
  port=$(free_port)
  openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=node-1 -days 30 \
    -keyout "$dir/kubelet.key" -out "$dir/kubelet.crt" 2>/dev/null
  launch "$dir/kubelet" python3 "$REPO/scripts/services.d/kubelet.py" \
    --port "$port" --cert "$dir/kubelet.crt" --key "$dir/kubelet.key" "$dir/pod-logs"
  await "$dir/kubelet" grep --quiet listening "$dir/kubelet.log"
  "$bin/kubectl" --kubeconfig "$dir/kubeconfig" create --validate=false --filename - >/dev/null <<NODE
apiVersion: v1
kind: Node
metadata: {name: node-1}
status:
  addresses: [{type: InternalIP, address: 127.0.0.1}]
  daemonEndpoints: {kubeletEndpoint: {Port: $port}}
NODE
}

stop_cluster() {
  local part
  for part in kubelet apiserver etcd; do halt "$SERVICES/cluster/$part"; done
  rm -rf "$SERVICES/cluster"
}
