#!/bin/sh
# The baseline: the same kvnode and YCSB with nothing around them, not even YCSB's status lines or histogram logs.
# bare.sh KVNODE YCSB_LIB DIR RECORDS
set -e
mkdir "$3"
"$1" --bind 127.0.0.1 --port 7471 --dir "$3" --set map_size=2147483648 2>"$3/log" &
trap 'kill $!; wait; rm -r "$3"' EXIT
until grep -qs ready "$3/log"; do kill -0 $!; sleep 0.05; done
java -cp "$2/*" site.ycsb.Client -load -db testbed.RespClient -threads 4 \
    -p workload=site.ycsb.workloads.CoreWorkload -p "recordcount=$4" -p fieldcount=1 -p fieldlength=100 \
    -p insertorder=ordered -p resp.host=127.0.0.1 -p resp.port=7471
