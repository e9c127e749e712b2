#!/usr/bin/env bash
# Trains across two "nodes" on this machine, each a network namespace with its own torchrun and its own out_dir.
# Needs root, iproute2 and torchrun. usage: scripts/two_nodes.sh CLIPS_FOLDER
set -euo pipefail
clips=${1:?usage: scripts/two_nodes.sh CLIPS_FOLDER}
kinetok=${KINETOK_BUILD_DIR:-$(dirname "$0")/../build}/bin/kinetok
work=$(mktemp -d)
name=ktk$$

clean_up() {
  for node in 0 1; do
    ip netns pids "$name-$node" 2>/dev/null | xargs -r kill -KILL
    ip netns delete "$name-$node" 2>/dev/null || true
  done
  rm -rf "$work"
}
trap clean_up EXIT

for node in 0 1; do ip netns add "$name-$node"; done
ip link add name wire netns "$name-0" type veth peer name wire netns "$name-1"
for node in 0 1; do
  ip -n "$name-$node" address add "10.77.0.$((node + 1))/24" dev wire
  ip -n "$name-$node" link set wire up
  ip -n "$name-$node" link set lo up
done

# Stops at step 100, then resumes to step 200. Only node 0 has the checkpoint.
for steps in 100 200; do
  pids=()
  for node in 0 1; do
    GLOO_SOCKET_IFNAME=wire ip netns exec "$name-$node" timeout 300 \
      torchrun --nnodes 2 --nproc-per-node 1 --node-rank "$node" --master-addr 10.77.0.1 --master-port "$((29400 + steps))" \
      --no-python "$kinetok" train --data_root "$clips" --out_dir "$work/run-$node" --cache_dir "$work/cache-$node" \
      --threads 1 --warm_up_iter 0 --total_iter "$steps" --print_iter 50 --eval_iter 100 --resume &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid"; done
done

"$kinetok" inspect "$work/run-0/net_last.safetensors" | grep -x 'step: 200'
[[ ! -e $work/run-1 ]]
echo "two nodes trained and resumed, and only rank 0 wrote"
