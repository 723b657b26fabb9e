# shellcheck shell=bash
# PySpark. Nothing keeps running: with a `local-cluster` master, spark-submit starts and stops a
# master, its workers and their executors itself.
#
# Exports HOTLOOP_TEST_SPARK_BIN, the folder that holds spark-submit, and HOTLOOP_TEST_JAVA_HOME
# if Java had to be installed.

install_spark() {
  command -v java >/dev/null || conda_install java 'openjdk=17'
  [[ -x $TOOLS/spark/bin/spark-submit ]] && return
  python3 -m venv "$TOOLS/spark"
  "$TOOLS/spark/bin/pip" install --quiet 'pyspark==4.3.0'
}

start_spark() {
  publish HOTLOOP_TEST_SPARK_BIN "$TOOLS/spark/bin"
  command -v java >/dev/null || publish HOTLOOP_TEST_JAVA_HOME "$TOOLS/java/lib/jvm"
}

stop_spark() {
  :
}
