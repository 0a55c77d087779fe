#!/bin/sh
# The baseline: the same kvnode, YCSB and rehearsal, with nothing around them, not even status lines or histogram logs.
# bare.sh KVNODE YCSB_LIB DIR RECORDS
set -e
mkdir "$3"
cd "$3"
"$1" --bind 127.0.0.1 --port 7471 --dir "$3" --set map_size=2147483648 2>"$3/log" &
trap 'kill $!; wait; rm -r "$3"' EXIT
until grep -qs ready "$3/log"; do kill -0 $!; sleep 0.05; done
java -XX:+AlwaysPreTouch -cp "$2/*" testbed.Ycsb -load -db testbed.RespClient -p threadcount=4 -p client.rehearse_in=rehearsal \
    -p workload=testbed.CompressibleWorkload -p "recordcount=$4" -p "operationcount=$4" -p fieldcount=1 \
    -p fieldlength=100 -p insertorder=ordered -p resp.host=127.0.0.1 -p resp.port=7471 </dev/null
